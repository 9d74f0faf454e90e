from lmnet.cli import main

main()
