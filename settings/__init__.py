"""Every default, each with its reason. Override one with `-s NAME=VALUE`."""

BOT_NAME = "wrapsmith"
COMMANDS_MODULE = "crawler.commands"
