"""The backend on the embedded model, asked from the terminal."""

import pytest

from tests.e2e.test_real_model import language
from tests.support.backend import Backend

pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("model")]


def test_a_rule_sent_to_the_backend_turns_the_answer_french(cli, tmp_path, gguf):
    config = f"[providers.local]\nmodel = '{gguf}'\nmax_output_tokens = 24\n"
    with Backend(tmp_path / "backend", {}, config=config) as backend:
        cli("rules", "set", "Always answer in French")
        answer = cli("chat", "What is a database?", env=backend.environment())
        assert language(answer.stdout) == "French", answer.stdout + answer.stderr
        assert "weak stand-in" in answer.stderr
        assert backend.audit_lines[0]["rulesInjected"] is True
