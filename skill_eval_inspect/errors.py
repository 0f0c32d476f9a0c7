"""Every failure that the library raises on purpose.

SkillEvalError
├── InputError          what the user wrote or asked for cannot be used
│   ├── NewSkillError      the revision to compare with does not have the skill
│   └── NotInvocableError  the skill opts out of being loaded by a model, so it has no triggering
├── PrerequisiteError   Docker, credentials or an extra is missing
├── SandboxError        the sandbox failed, through no fault of the agent
│   └── SetupError      a case's own `setup` failed
├── DiskLimitError      the agent filled its share of the disk
├── UnusableReplyError  a model kept answering in a form that cannot be used
├── RefusedError        a model refused the request
└── StoppedError        the budget is spent or the key was rejected, so no more calls are made
"""


class SkillEvalError(Exception):
    """The message says where, what, and what to do."""

    exit_code = 2
    """The command's: 2 when nothing was run, and 3 when work began and could not be finished."""


class InputError(SkillEvalError):
    pass


class NewSkillError(InputError):
    pass


class NotInvocableError(InputError):
    pass


class PrerequisiteError(SkillEvalError):
    pass


class SandboxError(SkillEvalError):
    exit_code = 3


class SetupError(SandboxError):
    pass


class DiskLimitError(SkillEvalError):
    pass


class UnusableReplyError(SkillEvalError):
    exit_code = 3


class RefusedError(SkillEvalError):
    exit_code = 3


class StoppedError(SkillEvalError):
    exit_code = 3
