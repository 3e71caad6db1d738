from placewise_app.cli import main

main()
