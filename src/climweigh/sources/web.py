"""HTTP requests that try again after a failure, and wait for as long as a busy host asks."""

import re
import sys
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import TypeVar

import requests
from tqdm import tqdm

from climweigh.core.errors import ClimweighError

TIMEOUT = 30.0  # seconds of silence
ATTEMPTS = 7  # after a server's error or a broken transfer
ATTEMPTS_TO_CONNECT = 3
FIRST_WAIT = 0.5  # seconds after a failure; it doubles with each further one
FIRST_PAUSE = 5.0  # seconds after a refusal that names no time; it doubles too
PATIENCE = 3600.0  # the most seconds that a client pauses in all
MOST_REFUSALS = 20  # in a row, however short the pauses that they ask for
LIMIT_WORDS = re.compile(rb"rate.?limit|too many requests", re.IGNORECASE)

T = TypeVar("T")


class Client:
    """Makes the requests of one download. When the host refuses one thread, all of them pause.

    A client for a mirror follows no redirection, so that it contacts no other host.
    """

    now = staticmethod(time.monotonic)

    def __init__(self, host: str, *, is_mirror: bool) -> None:
        self.host, self.is_mirror = host, is_mirror
        self._session = requests.Session()
        self._closed = threading.Event()
        self._lock = threading.Lock()  # guards the three numbers below
        self._resume_at = self.now()
        self._paused_for = 0.0  # seconds, in all
        self._refusals = 0  # since the last success

    def close(self) -> None:
        """End every thread's wait at once, and make no further request."""
        self._closed.set()
        self._session.close()

    def sleep(self, seconds: float) -> None:
        """Wait, unless the client is closed meanwhile."""
        self._closed.wait(seconds)

    def get(self, url: str, read: Callable[[requests.Response], T], attempts: int = ATTEMPTS) -> T:
        """Return what `read` makes of the streamed answer, or raise the last attempt's error.

        `read` asks for another attempt by raising a `requests.RequestException`.
        """
        failures = 0
        while True:
            self._wait_for_turn()
            try:
                with self._session.get(
                    url, stream=True, timeout=TIMEOUT, allow_redirects=not self.is_mirror
                ) as response:
                    if response.status_code == 200:
                        result = read(response)
                        with self._lock:
                            self._refusals = 0
                        return result
                    if not self._is_told_to_wait(response):
                        raise requests.HTTPError(response=response)
                    self._pause(response)
            except requests.RequestException as error:
                failures += 1
                if failures >= attempts or not _may_pass(error, failures):
                    raise
                self.sleep(FIRST_WAIT * 2 ** (failures - 1))

    def _wait_for_turn(self) -> None:
        while not self._closed.is_set():
            if (seconds := self._resume_at - self.now()) <= 0:
                return
            self.sleep(seconds)
        raise ClimweighError("The download was stopped.")

    def _is_told_to_wait(self, response: requests.Response) -> bool:
        """GitHub forbids a public file only to limit requests. A mirror may have other reasons."""
        status, names_a_time = response.status_code, seconds_asked(response) is not None
        if status == 403:
            return names_a_time or not self.is_mirror or bool(LIMIT_WORDS.search(response.content))
        return status == 429 or (status >= 500 and names_a_time)

    def _pause(self, response: requests.Response) -> None:
        """Put off every thread's next request and say so, or give up if the wait is too long."""
        asked = seconds_asked(response)
        with self._lock:
            now = self.now()
            remaining = max(self._resume_at - now, 0.0)
            if remaining and (asked or 0) <= remaining:
                return  # this request was already on its way when the pause began
            seconds = FIRST_PAUSE * 2**self._refusals if asked is None else max(asked, FIRST_WAIT)
            self._resume_at = now + seconds
            if remaining and seconds - remaining < 1:
                return  # the same pause again, as another thread heard it
            self._refusals += 1
            self._paused_for += seconds - remaining
            refusal = f"{self.host} is limiting requests (HTTP {response.status_code})"
            wait = f"{_duration(seconds)}, until {_clock_time(seconds)}"
            if self._paused_for > PATIENCE or self._refusals > MOST_REFUSALS:
                raise ClimweighError(
                    f"{refusal}, and climweigh waits no more than {_duration(PATIENCE)} in all "
                    f"or {MOST_REFUSALS} times in a row. Wait {wait}, and then run again: the "
                    "files fetched so far are kept. Or set CLIMWEIGH_MIRROR to a folder or URL "
                    "that holds the files."
                )
            # A job's standard error goes to its log, but its standard output reaches the user.
            tqdm.write(f"{refusal}. Waiting {wait}.", file=sys.stdout)
            sys.stdout.flush()


def seconds_asked(response: requests.Response) -> float | None:
    """How long the host asks us to wait, or None if it does not say.

    A point in time is compared with the host's own clock, since ours may be wrong.
    """
    headers = response.headers
    retry_after = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    moment = _timestamp(retry_after)
    reset = headers.get("x-ratelimit-reset", "")
    if moment is None and reset.isdecimal() and headers.get("x-ratelimit-remaining", "0") == "0":
        moment = float(reset)
    if moment is None:
        return None
    return max(moment - (_timestamp(headers.get("Date", "")) or time.time()), 0.0)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _may_pass(error: requests.RequestException, failures: int) -> bool:
    """Whether another attempt might succeed."""
    if isinstance(error, requests.HTTPError):
        return error.response.status_code >= 500
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return failures < ATTEMPTS_TO_CONNECT
    return True


def _duration(seconds: float) -> str:
    """A length of time as text.

    >>> _duration(0.5), _duration(90), _duration(1800), _duration(150)
    ('1 s', '90 s', '30 min', '2 min 30 s')
    """
    whole = max(round(seconds), 1)
    if whole < 120:
        return f"{whole} s"
    return f"{whole // 60} min {whole % 60} s".removesuffix(" 0 s")


def _clock_time(seconds: float) -> str:
    """The local time after so many seconds, with the date if that is not today."""
    now = datetime.now().astimezone()
    then = now + timedelta(seconds=min(seconds, 1e9))  # a date cannot hold every number
    return then.strftime("%H:%M:%S" if then.date() == now.date() else "%H:%M:%S on %Y-%m-%d")
