"""The models that the embedded provider knows by name."""

DEFAULT = "unsloth/Qwen3.5-2B-GGUF/Qwen3.5-2B-Q4_K_M.gguf"
DEFAULT_BYTES = 1_280_835_840
DEFAULT_CONTEXT_TOKENS = 16_384

STAND_IN = "HuggingFaceTB/SmolLM2-360M-Instruct"
STAND_IN_BYTES = 723_674_912
STAND_IN_FILE = "SmolLM2-360M-Instruct-pillion-Q8_0.gguf"
