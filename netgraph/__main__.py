from netgraph.cli import main

main()
