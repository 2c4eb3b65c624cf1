"""The implementation under test, as a process or as a function, behind one ``ask``."""

import json
import shlex
import signal
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic_core import from_json

from conformance.process import Ended, LineProcess, Silent, TooLong
from conformance.protocol import PROTOCOL, Description, Reply, Request
from conformance.replies import ProtocolError, excerpt, read_description, read_reply

MEBIBYTE = 1 << 20
BASE_REPLY_BYTES = 8 * MEBIBYTE
REPLY_BYTES_PER_REQUEST_BYTE = 100
MAX_REPLY_BYTES = 256 * MEBIBYTE

_EXIT_SECONDS = 1.0
_QUOTED_CHARACTERS = 2000
_LOG_LINES = 15
#: A request that was sent ahead may never be asked for, so only the latest replies are kept.
_KEPT_REPLIES = 8
_NOISE = "the adapter or its library prints to stdout; send that to stderr"

FailureKind = Literal["error", "crash", "hang", "protocol"]


class SubjectFailure(Exception):
    """One request got no usable answer. The subject can still be asked again."""

    def __init__(self, clause: str, message: str, kind: FailureKind) -> None:
        super().__init__(clause, message, kind)
        self.clause, self.message, self.kind = clause, message, kind

    def __str__(self) -> str:
        return self.message


class CannotStart(Exception):
    """The subject could not be started, or did not describe itself."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Subject(ABC):
    """Something that grows trees on request. As a context manager, it is closed at the end."""

    description: Description
    _last_id = 0

    def ask(self, request: Request) -> Reply:
        """The validated reply to a fit, or ``{"unsupported": why}``; else SubjectFailure."""
        self._send(self._numbered(request))
        return self._reply_to(request)

    def send_ahead(self, request: Request) -> None:  # noqa: B027
        """Start on a request that will be asked soon, if the subject can work meanwhile."""

    def _numbered(self, request: Request) -> bytes:
        self._last_id += 1
        return _encode({**request, "op": "fit", "id": self._last_id})

    def _reply_to(self, request: Request) -> Reply:
        raw = self._answer()
        try:
            reply = read_reply(raw, request, self.description)
        except ProtocolError as breach:
            raise _failure("protocol", str(breach)) from None
        if "error" in reply:
            raise _failure("error", f"the subject reported an error: {_as_text(reply['error'])}")
        if "unsupported" in reply:
            return {"unsupported": _as_text(reply["unsupported"])}
        return reply

    @abstractmethod
    def _send(self, line: bytes) -> None:
        """Hand over an encoded request."""

    @abstractmethod
    def _answer(self) -> Any:
        """The subject's unvalidated reply to the request that it was last handed."""

    @property
    def was_lost(self) -> bool:
        """Whether the next request needs a fresh process."""
        return False

    def restart(self) -> None:  # noqa: B027
        """Go on with a fresh process, if there is a process."""

    def close(self) -> None:  # noqa: B027
        """Stop the process and its children, if there is a process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


class FunctionSubject(Subject):
    """A Python function from a request to a reply, called in this process, with no timeout."""

    def __init__(self, fit: Callable[[Any], Any], description: Mapping[str, Any]) -> None:
        self._fit = fit
        defaults = {"protocol": PROTOCOL, "name": getattr(fit, "__name__", "function")}
        try:
            self.description = read_description({**defaults, **description})
        except ProtocolError as breach:
            raise CannotStart(f"the description is not valid: {breach}") from None

    def _send(self, line: bytes) -> None:
        self._request = from_json(line)

    def _answer(self) -> Any:
        try:
            return self._fit(self._request)
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            message = f"the subject raised {type(error).__name__} ({place}): {error}"
            raise _failure("error", _as_text(message)) from None


class ProcessSubject(Subject):
    """An adapter's command, started at once, and again on the next ask whenever it is lost.

    ``launched`` is a run of the command that the caller has already begun.
    """

    def __init__(
        self, command: Sequence[str], timeout: float, launched: LineProcess | None = None
    ) -> None:
        if not command:
            raise CannotStart("no command was given")
        if not timeout > 0:
            raise CannotStart(f"the timeout must be a positive number of seconds, not {timeout}")
        self.command, self.timeout = list(command), timeout
        self._process = launched
        self._limit = 0
        self._works_ahead = True
        self._ahead: Request | None = None
        self._early: deque[tuple[Request, Reply | SubjectFailure]] = deque(maxlen=_KEPT_REPLIES)
        self.description = self._start()

    def send_ahead(self, request: Request) -> None:
        """Not once such a request has cost a process: one never asked for goes uncounted."""
        if self._process is not None and self._ahead is None and self._works_ahead:
            self._send(self._numbered(request))
            self._ahead = request

    def ask(self, request: Request) -> Reply:
        """Whatever was sent ahead is collected first, and kept until it is asked for."""
        ahead, self._ahead = self._ahead, None
        if ahead is not None:
            try:
                self._early.append((ahead, self._reply_to(ahead)))
            except SubjectFailure as failure:
                self._early.append((ahead, failure))
                self._works_ahead = not self.was_lost
        places = [place for place, (sent, _) in enumerate(self._early) if sent is request]
        if not places:
            return super().ask(request)
        _, outcome = self._early[places[0]]
        del self._early[places[0]]
        if isinstance(outcome, SubjectFailure):
            raise outcome
        return outcome

    @property
    def was_lost(self) -> bool:
        return self._process is None

    def restart(self) -> None:
        self.close()
        if self._start() != self.description:
            self.close()
            raise self._cannot_start("it described itself differently when it was restarted")

    def close(self) -> None:
        self._stop(min(self.timeout, _EXIT_SECONDS))

    def _stop(self, patience: float = 0) -> int | None:
        process, self._process, self._ahead = self._process, None, None
        return None if process is None else process.stop(patience)

    def _cannot_start(self, reason: str) -> CannotStart:
        return CannotStart(f"cannot start {_as_text(shlex.join(self.command))}: {reason}")

    def _start(self) -> Description:
        try:
            process = self._process = self._process or LineProcess(self.command)
        except (OSError, ValueError) as error:
            raise self._cannot_start(getattr(error, "strerror", None) or str(error)) from None
        try:
            self._send(_encode({"op": "describe", "protocol": PROTOCOL}))
            return read_description(_decode(self._receive(process)))
        except (SubjectFailure, ProtocolError) as failure:
            self._stop()
            log = _log_of(process) if isinstance(failure, ProtocolError) else ""
            raise self._cannot_start(f"on being asked to describe itself, {failure}{log}") from None

    def _send(self, line: bytes) -> None:
        if self._process is None:
            self.restart()
        assert self._process is not None
        self._limit = reply_limit(len(line))
        self._process.send(line)

    def _answer(self) -> Any:
        assert self._process is not None
        try:
            received = self._receive(self._process)
            raw = _decode(received)
            _check_id(raw, self._last_id)
        except ProtocolError as breach:
            self._stop()
            raise _failure("protocol", str(breach)) from None
        _check_finite(received)
        return raw

    def _receive(self, process: LineProcess) -> bytes:
        try:
            received = process.receive(self.timeout, self._limit)
        except Silent:
            self._stop()
            raise _failure("hang", _explain_silence(process, self.timeout)) from None
        except Ended:
            status = self._stop(min(self.timeout, _EXIT_SECONDS))
            raise _failure("crash", _explain_end(process, status)) from None
        except TooLong:
            raise ProtocolError(
                f"the reply passed the limit of {self._limit / MEBIBYTE:.0f} MiB for this request. "
                "Likely cause: an endless line, or a tree far larger than its table allows"
            ) from None
        except BaseException:
            self._stop()  # Interrupted: the reply that is due would be taken for the next one's.
            raise
        if process.unread:
            _decode(received)
            raise ProtocolError(
                f"more than one line came for one request: {_quote(received)}, then "
                f"{_quote(process.unread)}. Likely cause: {_NOISE}"
            )
        return received


def reply_limit(request_bytes: int) -> int:
    """The longest reply, in bytes. A tree grows with its table, so the limit does too."""
    return min(BASE_REPLY_BYTES + REPLY_BYTES_PER_REQUEST_BYTE * request_bytes, MAX_REPLY_BYTES)


def _failure(kind: FailureKind, message: str) -> SubjectFailure:
    clause = "subject.protocol" if kind == "protocol" else "subject.answers"
    return SubjectFailure(clause, message, kind)


def _encode(message: Mapping[str, Any]) -> bytes:
    """ASCII alone, so that an adapter reads it rightly in any locale."""
    return json.dumps(message, allow_nan=False, separators=(",", ":")).encode() + b"\n"


def _decode(line: bytes) -> dict[str, Any]:
    """NaN is let through here: the line is still this request's reply, so no restart is needed."""
    try:
        raw = from_json(line)
    except ValueError as invalid:
        raise ProtocolError(
            f"the line {_quote(line)} is not valid JSON ({invalid}). "
            f"Likely cause: {_cause_of_bad_line(line, str(invalid))}"
        ) from None
    if not isinstance(raw, dict):
        twice = isinstance(raw, str) and raw.startswith("{")
        cause = "the reply was encoded as JSON twice" if twice else _NOISE
        raise ProtocolError(f"the line {_quote(line)} is not a JSON object. Likely cause: {cause}")
    return raw


def _cause_of_bad_line(line: bytes, complaint: str) -> str:
    if line.startswith(b"\xef\xbb\xbf"):
        return "a byte order mark; write UTF-8 without one"
    if line.decode(errors="ignore").encode() != line:
        return "the output is not UTF-8"
    if not line.strip():
        return "an empty line; end each reply with exactly one newline"
    if "recursion limit" in complaint:
        return "it is nested more than 200 deep; nodes go in a flat list"
    if line.strip() == b"{":
        return "the reply is pretty-printed; write it on one line"
    if line.startswith(b"{'"):
        return "a Python dict was printed; use json.dumps"
    if line.startswith(b'[1] "{'):
        return "the reply was written with R's print(); use cat()"
    if line.startswith(b'{"'):
        return "the reply was cut short, written by hand, or mixed with other output on stdout"
    return _NOISE


def _check_id(raw: Mapping[str, Any], expected: int) -> None:
    given = raw.get("id")
    if given == expected and not isinstance(given, bool):
        return
    if given == [expected]:
        cause = "a single value was written as a list of one; in R, set auto_unbox = TRUE"
    elif raw.get("error") is not None:
        cause = f"the id was left out of the error {excerpt(raw['error'])}"
    elif given is None:
        cause = f"the request's id is not copied into the reply, or {_NOISE}"
    else:
        cause = "a request was answered twice, or its id is not copied as it came"
    raise ProtocolError(f"id: expected {expected}, got {excerpt(given)}. Likely cause: {cause}")


def _check_finite(line: bytes) -> None:
    """Some writers, Python's among them, emit these words although JSON has no such numbers."""
    if b"NaN" not in line and b"Infinity" not in line:
        return
    try:
        from_json(line, allow_inf_nan=False)
    except ValueError as invalid:
        column = int(str(invalid).rpartition(" ")[2])
        context = line[max(0, column - 40) : column + 10]
        raise _failure(
            "protocol",
            f"the reply holds NaN or Infinity, at {_quote(context)}. A presence split has a null "
            'threshold; any other tree that holds such a number is answered with "error"',
        ) from None


def _explain_silence(process: LineProcess, timeout: float) -> str:
    if process.unread:
        cause = f"{_quote(process.unread)} came, but the newline that ends a reply did not"
    else:
        cause = (
            "stdout is not flushed after each reply, the adapter waits for the end of its input, "
            "or it needs a longer --timeout"
        )
    return f"no reply came within {timeout:g} s. Likely cause: {cause}{_log_of(process)}"


def _explain_end(process: LineProcess, status: int | None) -> str:
    if status is None:
        ending = "closed its stdout"
    elif status < 0:
        names = {member.value: member.name for member in signal.Signals}
        ending = f"was killed by signal {names.get(-status, -status)}"
    else:
        ending = f"exited with status {status}"
    message = f"the process {ending} before it replied"
    if process.unread:
        message += f", leaving the unfinished line {_quote(process.unread)}"
    elif status == 0:
        message += ". Likely cause: it does not keep reading requests until its input ends"
    return message + _log_of(process)


def _log_of(process: LineProcess) -> str:
    lines = process.log.strip().splitlines()[-_LOG_LINES:]
    quoted = "".join(f"\n  {_as_text(line)}" for line in lines)
    return f"\nThe end of its stderr:{quoted}" if lines else ""


def _quote(output: bytes | bytearray) -> str:
    return repr(output[:80].decode(errors="replace")) + ("…" if len(output) > 80 else "")


def _as_text(text: str) -> str:
    """A subject's words, of bounded length, with control characters spelt out and so harmless."""
    kept = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
    return "".join(
        letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in kept
    )
