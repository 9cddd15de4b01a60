"""minigrid's bot on every BabyAI level: natively, and through the text interface within 30 turns."""

from collections import Counter
from random import Random

from econreason.errors import require
from econreason.settings import Settings
from econreason.worlds.agents import policy_for
from econreason.worlds.babyai import BabyAIGame, bot_moves, level
from econreason.worlds.episodes import play


def main() -> None:
    gymnasium, _ = (require(module, "worlds", "BabyAI") for module in ("gymnasium", "minigrid"))
    names = sorted({name.split("-")[1] for name in gymnasium.registry if name.startswith("BabyAI-")})
    counts = Counter[tuple[bool, bool]]()
    for name, seed in ((name, seed) for name in names for seed in range(5)):
        native, game = bot_moves(level(name, seed))[1], BabyAIGame(name, seed)
        counts[native, won := play(game, policy_for("planner", game, Settings(), Random(0)), 30).won] += 1
        if not (native and won):
            print(name, seed, f"native {native}, text {won}")
    print(f"{len(names)} levels; (won natively, won in text): {dict(counts)}")


if __name__ == "__main__":
    main()
