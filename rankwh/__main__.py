from rankwh.cli import main

main()
