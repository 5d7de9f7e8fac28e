import pytest

from crawler.text.language import language_of, stop_words
from crawler.text.words import tokens


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The shop sends each order on the day that it is paid for.", "en"),
        ("Der Laden verschickt jede Bestellung am Tag der Zahlung.", "de"),
        ("La boutique expédie chaque commande le jour du paiement.", "fr"),
        ("Магазин отправляет каждый заказ в тот же день, когда он оплачен.", "ru"),
        ("החנות שולחת כל הזמנה ביום התשלום", "he"),
        ("ご注文の商品はお支払いの当日に発送します", "ja"),
        ("商店在付款当天发出每一份订单", "zh"),
        # Too little to tell.
        ("", "en"),
        ("123 456", "en"),
        ("Anna Karenina Leo Tolstoy", "en"),
        ("Makita DHP482Z 18V", "en"),
    ],
)
def test_the_language_is_one_with_stop_words_and_english_when_unclear(text, language):
    assert language_of(tokens(text)) == language
    assert stop_words(language)
