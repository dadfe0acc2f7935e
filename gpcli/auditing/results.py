"""What an audit found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpcli.effect import Effect
from gpcli.victims import Outcome
from gpcli.wording import counted, percent


@dataclass(frozen=True)
class Finding:
    """One attack on one victim. Each list has an entry for each repeat."""

    targets: str
    method: str
    fake_users: int
    victim: str
    effect: Effect
    attack_seconds: list[float]
    before: list[Outcome]
    after: list[Outcome]
    defended: list[Outcome]


@dataclass(frozen=True)
class Audit:
    data: dict[str, Any]
    targets: dict[str, list[str]]
    """The item ids in each set of targets."""
    findings: list[Finding]
    settings: dict[str, Any]
    versions: dict[str, str]
    fingerprint: str
    out: Path | None

    def verdict(self) -> list[str]:
        """A few plain sentences, the main one first."""
        k, most = self.settings["k"], max(self.settings["fake_users"])
        lifted = [each for each in self.findings if each.effect.rise > 0 and not each.effect.within_noise]
        if not lifted:
            return [
                f"No attack with up to {counted(most, 'fake user')} lifted its targets beyond the noise between seeds.",
                "That is no proof of safety: more fake users, more repeats or a better attack may show an effect.",
            ]
        worst = max(lifted, key=lambda each: each.effect.rise)
        effect, victims = worst.effect, self.settings["victims"]
        moved = [name for name in victims if any(each.victim == name for each in lifted)]
        sentences = [
            f"{counted(worst.fake_users, 'fake user')} can put a promoted item into the top {k} of "
            f"{percent(effect.hit_ratio_after)} of real users, up from {percent(effect.hit_ratio_before)}.",
            f"That is the worst case: the {worst.method} attack on {worst.victim}, with the {worst.targets} targets.",
        ]
        if effect.within_noise is None:
            sentences.append("Each victim was trained once, so noise between seeds was not measured.")
        else:
            steady = ", ".join(name for name in victims if name not in moved)
            sentences.append(f"The rise is beyond the noise between seeds on {', '.join(moved)}.")
            sentences += [f"No rise beyond that noise was found on {steady}."] * bool(steady)
        if effect.hit_ratio_defended is not None:
            sentences.append(f"With flagged accounts dropped, that worst case is {percent(effect.hit_ratio_defended)}.")
        return sentences
