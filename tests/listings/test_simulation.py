from tests.listings.market import Market, Simulation


def test_a_watch_of_a_small_market_raises_the_true_alerts_and_no_others(user, serve):
    """The seed brings two walls, euros, moved pages, a redesign, new SKUs and two successors."""
    market = Market(serve, shops=3, keys=20, seed=1219, pace=6, days_between_incidents=3)
    simulation = Simulation(user, market)
    for day in range(7):
        simulation.run_day(day)
    score = simulation.score
    assert (score.false, score.missed, score.repeated) == ([], [], []), score.incidents
    assert score.other_faults == []
    assert len({event.name for _, event in score.true}) == 9
