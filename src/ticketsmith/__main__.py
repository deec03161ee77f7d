from ticketsmith.cli.main import main

main()
