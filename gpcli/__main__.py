from gpcli.cli import main

main()
