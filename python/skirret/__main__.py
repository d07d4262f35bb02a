from skirret._cli import main

main()
