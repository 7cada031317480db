from tadoru.cli.main import main

main()
