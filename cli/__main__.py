from shadowfill.cli.main import main

main()
