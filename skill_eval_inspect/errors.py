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


class InputError(SkillEvalError):
    pass


class NewSkillError(InputError):
    pass


class NotInvocableError(InputError):
    pass


class PrerequisiteError(SkillEvalError):
    pass


class SandboxError(SkillEvalError):
    pass


class SetupError(SandboxError):
    pass


class DiskLimitError(SkillEvalError):
    pass


class UnusableReplyError(SkillEvalError):
    pass


class RefusedError(SkillEvalError):
    pass


class StoppedError(SkillEvalError):
    pass
