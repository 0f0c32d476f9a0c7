"""From a suite to a finished iteration: the plan, its Inspect tasks, models and money."""
