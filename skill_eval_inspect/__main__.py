from skill_eval_inspect.cli import main

main()
