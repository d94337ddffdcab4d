from earlex.cli import main

main()
