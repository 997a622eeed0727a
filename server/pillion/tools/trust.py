from pillion.core.trust import Runnables, Texts, read_texts

__all__ = ["Runnables", "Texts", "read_texts"]
