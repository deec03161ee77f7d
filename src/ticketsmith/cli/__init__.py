"""The `smith` command. Each subcommand is one file, imported only when it is called."""
