"""The real Codex, Qwen Code and opencode, aimed at a scripted model. Each gives its command and its variables."""

import json

from tests.support.environment import TOOLS
from tests.support.model import Reply, sse
from tests.support.programs import program, unavailable

INSTALLED = TOOLS / "assistants"


def installed(pattern):
    found = next((INSTALLED / "node_modules").glob(pattern), None)
    return str(found) if found else unavailable("the other assistants are missing: run scripts/install-test-tools")


def codex(user, model, write):
    item = {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    done = {"type": "response.output_item.done", "item": item}
    model.default = Reply(raw=sse(done, {"type": "response.completed", "response": {"id": "r"}}))
    settings = f"""
        model = "mock"
        model_provider = "mock"
        check_for_update_on_startup = false
        chatgpt_base_url = "{model.url}"
        analytics.enabled = false
        features.apps = false
        features.plugins = false
        model_providers.mock = {{ name = "mock", base_url = "{model.url}", wire_api = "responses" }}
    """
    write(user / ".codex/config.toml", settings)
    return [installed("@openai/codex-*/vendor/*/bin/codex"), "exec", "--skip-git-repo-check", "Hello"], {}


def qwen(user, model, write):
    settings = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "openai"}},
        "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
    }
    write(user / ".qwen/settings.json", json.dumps(settings))
    variables = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused", "OPENAI_MODEL": "mock"}
    command = [program("node"), installed("@qwen-code/qwen-code/cli-entry.js"), "--prompt", "Hello"]
    return command, variables | {"QWEN_CODE_DISABLE_PRECONNECT": "1"}


def opencode(user, model, write):
    command = [installed("opencode-*/bin/opencode"), "run", "--title", "Test", "Hello"]
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model.url}, "models": {"mock": {}}}
    settings = {"model": "mock/mock", "enabled_providers": ["mock"], "provider": {"mock": provider}}
    folder = write(user / ".config/opencode/opencode.json", json.dumps(settings)).parent
    # Without these it would install its plugin package at each start.
    for name in ("package.json", "package-lock.json", "node_modules"):
        (folder / name).symlink_to(INSTALLED / name)
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    return command, {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}
