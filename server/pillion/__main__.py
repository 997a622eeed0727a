from pillion.cli import main

main()
