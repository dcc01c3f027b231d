from heldout.commands.cli import main

main()
