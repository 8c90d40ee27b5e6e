"""Log lines as text or JSON. They never hold the contents of an object."""

import codecs
import json
import logging
import math
import re
import time
import traceback
from datetime import UTC, datetime

_logger = logging.getLogger("kubeverdict")
_THROTTLE_SECONDS = 10
_escape = codecs.getencoder("unicode_escape")  # Found now, since that imports a module.


def configure(log_format: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if log_format == "json" else _TextFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)


def info(message: str, **facts: object) -> None:
    _logger.info(message, extra={"facts": facts})


def warning(message: str, **facts: object) -> None:
    _logger.warning(message, extra={"facts": facts})


def bug(error: BaseException, **facts: object) -> None:
    _logger.error("internal error", exc_info=error, extra={"facts": facts})


class ThrottledWarning:
    """A warning that is logged only now and then, since callers can cause it at any rate."""

    def __init__(self, message: str) -> None:
        self._message = message
        self._logged_at = -math.inf

    def warn(self, **facts: object) -> None:
        now = time.monotonic()
        if now - self._logged_at >= _THROTTLE_SECONDS:
            self._logged_at = now
            warning(self._message, **facts)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": _time(record), "level": record.levelname.lower(), "msg": _message(record)}
        trace = _trace(record)
        return json.dumps(line | _facts(record) | ({"trace": trace} if trace else {}), default=str)


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = _escape(_message(record))[0].decode()
        facts = "".join(f" {key}={_quoted(str(value))}" for key, value in _facts(record).items())
        trace = "".join(f"\n    {line}" for line in _trace(record))
        return f"{_time(record)} {record.levelname} {message}{facts}{trace}"


def _time(record: logging.LogRecord) -> str:
    moment = datetime.fromtimestamp(record.created, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _message(record: logging.LogRecord) -> str:
    # grpcio's messages include the text of the exception, which may quote an object.
    return "internal error" if record.exc_info else record.getMessage()


def _facts(record: logging.LogRecord) -> dict[str, object]:
    return getattr(record, "facts", {})


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"[\w.,:/\[\]+-]+", text, re.ASCII) else json.dumps(text)


def _trace(record: logging.LogRecord) -> list[str]:
    """Exception types and code locations only. The text of an exception may quote an object."""
    lines: list[str] = []
    seen: set[int] = set()
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and id(error) not in seen:
        lines.append(("caused by " if seen else "") + type(error).__qualname__)
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            lines.append(f"at {frame.f_code.co_qualname} ({frame.f_code.co_filename}:{line})")
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return lines
