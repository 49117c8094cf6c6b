"""gdn for Python: ctypes on NumPy arrays. Copy this file into your project.

    adam = gdn.Optimizer("adam lr=1e-3", w)
    adam.regularize("weight_decay alpha=0.01")
    adam.step(w, g)
    print(adam["grad_norm"])

gdn_<noun>_<verb> is the method <verb> of the class <Noun>, and the C headers are the manual. A
constructor takes the precision and the length from an array `like`. Arrays may have any shape, and
are used in place: one that would need converting is refused. Calls release the GIL, and a handle
serves one thread at a time.

It loads $GDN_LIBRARY, or else libgdn.so.1 from the loader's path.
"""

from __future__ import annotations

import ctypes
import functools
import os
import signal
import threading
from collections.abc import Callable, Sequence
from ctypes import addressof, byref, c_char, c_double, c_int32, c_size_t, c_void_p
from types import FrameType
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Array | Sequence[Array]  # a list counts as its arrays laid end to end
Progress = Callable[[], bool | None] | None  # returns True to cancel
File = str | os.PathLike[str]

_library = ctypes.CDLL(os.environ.get("GDN_LIBRARY", "libgdn.so.1"))

# A signature has a letter for each parameter: pointer, string, int32, size, uint64 or double.
_TYPES: dict[str, Any] = dict(
    p=c_void_p, s=ctypes.c_char_p, i=c_int32, z=c_size_t, u=ctypes.c_uint64, d=c_double
)


@functools.cache
def _c(name: str, parameters: str, result: str = "i") -> Any:
    """The function gdn_<name>."""
    prototype = ctypes.CFUNCTYPE(_TYPES.get(result), *(_TYPES[letter] for letter in parameters))
    return prototype((f"gdn_{name}", _library))


class Error(Exception):
    """A call failed. `status` names the code, as in "GDN_E_NONFINITE"."""

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


# By thread. A callback here runs on the thread that made the call, and leaves its exception for it.
_raised: dict[int, BaseException] = {}
_interrupted: set[int] = set()


def _check(status: int) -> None:
    if status == 0:
        return
    name = _c("status_name", "i", "s")(status).decode()
    if name == "GDN_E_CALLBACK" and threading.get_ident() in _raised:
        raise _raised.pop(threading.get_ident())
    raise Error(_c("last_error", "", "s")().decode(errors="replace"), name)


def _callback(parameters: str, body: Callable[..., None]) -> Any:
    """A C callback whose status says whether `body` raised."""

    def _called_from_c(*arguments: Any) -> int:
        try:
            if threading.get_ident() in _interrupted:
                _interrupted.clear()
                raise KeyboardInterrupt
            body(*arguments)
            return 0
        except BaseException as exception:
            _raised[threading.get_ident()] = exception
            return 1

    return ctypes.CFUNCTYPE(c_int32, *(_TYPES[letter] for letter in parameters))(_called_from_c)


def _on_interrupt(number: int, frame: FrameType | None) -> None:
    if frame is None or frame.f_code.co_name != "_called_from_c":
        raise KeyboardInterrupt
    _interrupted.add(threading.get_ident())


def _run(function: Any, *arguments: Any) -> None:
    """Makes a call that calls back. Python acts on a Ctrl-C that came while C ran as it enters the
    next callback, ahead of any `try`, and ctypes would swallow it there. So it is put off."""
    usual = signal.default_int_handler
    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGINT) is not usual:
        return _check(function(*arguments))
    signal.signal(signal.SIGINT, _on_interrupt)
    try:
        _check(function(*arguments))
    finally:
        signal.signal(signal.SIGINT, usual)
        if _interrupted:
            _interrupted.clear()
            raise KeyboardInterrupt


_DTYPES: dict[Any, int] = {np.dtype(np.float32): 1, np.dtype(np.float64): 2}
_from_buffer: Any = c_char.from_buffer


def _shape(array: Array) -> tuple[int, int]:
    """Its gdn_dtype and length."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a NumPy array, not {type(array).__name__}")
    try:
        return _DTYPES[array.dtype], array.size
    except KeyError:
        raise TypeError(f"expected float32 or float64, not {array.dtype}") from None


def _address(array: Array, like: Array, written: bool = False) -> int:
    """Where the values are, given that C is told the type and length of `like`."""
    if not isinstance(array, np.ndarray) or array.dtype != like.dtype:
        found = array.dtype if isinstance(array, np.ndarray) else type(array).__name__
        raise TypeError(f"expected a NumPy array of {like.dtype}, not {found}")
    if array.shape != like.shape:
        raise ValueError(f"expected an array of shape {like.shape}, not {array.shape}")
    flags = array.flags
    if flags.carray and array.size:
        return addressof(_from_buffer(array))  # quicker than array.ctypes.data
    if not (flags.c_contiguous and flags.aligned):
        raise ValueError("the array is not C-contiguous and aligned")
    if written and not flags.writeable:
        raise ValueError("the array is read-only")
    return int(array.ctypes.data)


def _array(array: Array, written: bool = False) -> tuple[int, int, int]:
    """The dtype, length and pointer by which C takes an array."""
    return *_shape(array), _address(array, array, written)


def _listed(arrays: Arrays) -> Sequence[Array]:
    parts = arrays if isinstance(arrays, Sequence) else [arrays]
    if len({_shape(part)[0] for part in parts}) != 1:
        raise TypeError("expected one or more arrays of one precision")
    return parts


def _pointers(parts: Sequence[Array | None], like: Sequence[Array], written: bool = False) -> Any:
    pairs = zip(parts, like, strict=True)
    return (c_void_p * len(like))(*[a if a is None else _address(a, b, written) for a, b in pairs])


def _arrays(arrays: Arrays, written: bool = False) -> tuple[int, int, Any, Any]:
    """The dtype, count, lengths and pointers by which C takes a list of arrays."""
    parts = _listed(arrays)
    lengths = (c_size_t * len(parts))(*[part.size for part in parts])
    return _shape(parts[0])[0], len(parts), lengths, _pointers(parts, parts, written)


def _size(number: int) -> int:
    if not 0 <= number < 1 << 64:
        raise ValueError(f"{number} is not from 0 to 2^64 - 1")
    return number


def _text(text: File) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError("a spec, key or path holds a null character")
    return encoded


def _stop_name(stop: c_int32) -> str:
    return str(_c("stop_name", "i", "s")(stop).decode())


class Handle:
    """Owns a handle of the library's, whose keys are read and set as in a dictionary."""

    _noun: str

    def __init__(self, maker: str, parameters: str, *arguments: Any) -> None:
        self._as_parameter_ = c_void_p()  # what ctypes passes for this object
        self._destroy = _c(f"{self._noun}_destroy", "p", "")
        self._kept: list[object] = []  # arrays and callbacks that the library points to
        _run(_c(maker, parameters + "p"), *arguments, byref(self._as_parameter_))

    def __del__(self) -> None:
        if hasattr(self, "_destroy"):
            self._destroy(self._as_parameter_)
            self._as_parameter_.value = None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a handle cannot be copied or pickled; add it to an Archive")

    def _call(self, verb: str, parameters: str, *arguments: Any) -> None:
        _check(_c(f"{self._noun}_{verb}", "p" + parameters)(self, *arguments))

    def _number(self, verb: str, parameters: str, *arguments: Any) -> float:
        value = c_double()
        self._call(verb, parameters + "p", *arguments, byref(value))
        return value.value

    def _range(self, first: int, count: int | None) -> tuple[int, int]:
        return _size(first), _size(int(self["n"]) - first if count is None else count)

    def __getitem__(self, key: str) -> float:
        return self._number("get", "s", _text(key))

    def __setitem__(self, key: str, value: float) -> None:
        if not hasattr(_library, f"gdn_{self._noun}_set"):
            raise TypeError(f"a {self._noun} has no keys to set")
        self._call("set", "sd", _text(key), value)


H = TypeVar("H", bound=Handle)


def _made(kind: type[H], maker: str, parameters: str, *arguments: Any) -> H:
    """A handle from some call other than its class's constructor."""
    handle = kind.__new__(kind)
    Handle.__init__(handle, maker, parameters, *arguments)
    return handle


def _expect(handle: H, kind: type[H]) -> H:
    """C cannot tell one kind of handle from another."""
    if not isinstance(handle, kind):
        raise TypeError(f"expected a gdn.{kind.__name__}, not {type(handle).__name__}")
    return handle


class Context(Handle):
    _noun = "context"

    def __init__(self, spec: str) -> None:
        super().__init__("context_create", "s", _text(spec))


def _within(context: Context | None) -> Context | None:
    return None if context is None else _expect(context, Context)


class _FromSpec(Handle):
    def __init__(self, spec: str = "", context: Context | None = None) -> None:
        super().__init__(f"{self._noun}_create", "ps", _within(context), _text(spec))


class _OverWeights(Handle):
    def __init__(self, spec: str, like: Arrays, context: Context | None = None) -> None:
        parts = _listed(like)
        shape = _shape(parts[0])[0], sum(part.size for part in parts)
        super().__init__(f"{self._noun}_create", "psiz", _within(context), _text(spec), *shape)


class _Regularizer(_FromSpec):
    _noun = "regularizer"


class _Regularized(_OverWeights):
    def regularize(self, spec: str, first: int = 0, count: int | None = None) -> None:
        self._call("regularize", "pzz", _Regularizer(spec), *self._range(first, count))


_step = _c("optimizer_step", "pizpp")


class Optimizer(_Regularized):
    _noun = "optimizer"

    def step(self, w: Array, g: Array) -> None:
        dtype, n = _shape(w)
        _check(_step(self._as_parameter_, dtype, n, _address(w, w, True), _address(g, w)))

    def step_arrays(self, w: Sequence[Array], g: Sequence[Array | None]) -> None:
        self._call("step_arrays", "izpppp", *_arrays(w, True), _pointers(g, w), None)

    def direction(self, v: Array) -> None:
        self._call("direction", "izp", *_array(v, True))

    def step_hv(self, w: Array, g: Array, hv: Array) -> None:
        self._call("step_hv", "izppp", *_array(w, True), _address(g, w), _address(hv, w))

    def group(self, spec: str, first: int, count: int | None = None) -> None:
        self._call("group", "szz", _text(spec), *self._range(first, count))


class Dropout(_FromSpec):
    _noun = "dropout"

    def apply(self, key: int, x: Array, y: Array) -> None:
        self._call("apply", "uizpp", _size(key), *_array(x), _address(y, x, True))


class EarlyStop(_OverWeights):
    _noun = "early_stop"

    def update(self, loss: float, w: Array) -> bool:
        """True when it is time to stop."""
        stop = c_int32()
        self._call("update", "dizpp", loss, *_array(w), byref(stop))
        return bool(stop)

    def restore(self, w: Array) -> None:
        self._call("restore", "izp", *_array(w, True))


class Noise(_OverWeights):
    _noun = "noise"

    def set_reference(self, g: Arrays) -> None:
        self._call("set_reference_arrays", "izpp", *_arrays(g))

    def add(self, g: Arrays, batch_size: int) -> None:
        self._call("add_arrays", "izppz", *_arrays(g), _size(batch_size))

    def get_range(self, key: str, first: int, count: int | None = None) -> float:
        return self._number("get_range", "szz", _text(key), *self._range(first, count))


class Path(_OverWeights):
    _noun = "path"

    def add(
        self,
        w: Arrays,
        g_ref: Arrays,
        zeta: float,
        inside: bool = False,
    ) -> None:
        verb = "add_inside_arrays" if inside else "add_arrays"
        self._call(verb, "izpppd", *_arrays(w), _pointers(_listed(g_ref), _listed(w)), zeta)

    def break_off(self) -> None:
        self._call("break", "")


class Objective(Handle):
    """function(w) gives the loss and its gradient. With `examples`, function(w, rows) gives their
    means over those rows. Its w is a copy in the shape of `like`, so it is safe to keep."""

    _noun = "objective"

    def __init__(
        self,
        function: Callable[..., tuple[float, Array]],
        like: Array,
        examples: int | None = None,
        context: Context | None = None,
    ) -> None:
        shape, dtype, axes, size = _shape(like), like.dtype, like.shape, like.nbytes

        def over(address: int) -> Array:
            memory = memoryview((c_char * size).from_address(address))
            return np.frombuffer(memory, dtype).reshape(axes)

        def answer(_: None, request: int) -> None:
            arguments = [over(_c("request_weights", "p", "p")(request)).copy()]
            if examples is not None:
                rows = np.empty(_c("request_count", "p", "z")(request), np.intp)
                _c("request_rows", "pp", "")(request, _address(rows, rows, True))
                arguments.append(rows)
            loss, gradient = function(*arguments)
            if np.shape(gradient) != axes:
                raise ValueError(f"the gradient has shape {np.shape(gradient)}, not {axes}")
            _c("request_set_loss", "pd", "")(request, float(loss))
            if wanted := _c("request_gradient", "p", "p")(request):
                over(wanted)[...] = gradient

        callback = _callback("pp", answer)
        spec = _text(f"examples={1 if examples is None else examples:d}")
        made = _within(context), spec, *shape, callback, None, None
        super().__init__("objective_create", "psizppp", *made)
        self._kept.append(callback)

    def check_gradient(self, w: Array, spec: str = "") -> float:
        """The relative error."""
        error = c_double()
        checker = _c("objective_check_gradient", "psizppp")
        _run(checker, self, _text(spec), *_array(w), byref(error), None)
        return error.value


def _progress(report: Progress) -> Any:
    def call(_: None, run: int, cancel: int) -> None:
        answer = report() if report else None  # `lambda: log.write(...)` gives a number, not True
        c_int32.from_address(cancel).value = isinstance(answer, bool | np.bool_) and bool(answer)

    return _callback("ppp", call)


class Solver(_Regularized):
    _noun = "solver"

    def minimize(self, objective: Objective, w: Array, progress: Progress = None) -> str:
        """Moves w to the minimum, and says why it stopped."""
        stop, minimize = c_int32(), _c("solver_minimize", "ppppp")
        self._call("start", "izp", *_array(w, True))
        _run(minimize, self, _expect(objective, Objective), _progress(progress), None, byref(stop))
        self._call("result", "izp", *_array(w, True))
        return _stop_name(stop)


class Trainer(Handle):
    _noun = "trainer"

    def __init__(
        self, spec: str, method: str, objective: Objective, w: Array, context: Context | None = None
    ) -> None:
        made = _within(context), _text(spec), _text(method), _expect(objective, Objective)
        super().__init__("trainer_create", "pssp", *made)
        self._kept.append(objective)
        self._call("set_start", "izp", *_array(w))

    def regularize(self, spec: str) -> None:
        self._call("regularize", "p", _Regularizer(spec))

    def run(self, progress: Progress = None) -> str:
        stop = c_int32()
        _run(_c("trainer_run", "pppp"), self, _progress(progress), None, byref(stop))
        return _stop_name(stop)

    def result(self, w: Array) -> None:
        self._call("result", "izp", *_array(w, True))


class Survey(Handle):
    _noun = "survey"

    def __init__(self, objective: Objective, spec: str, w: Array) -> None:
        made = _expect(objective, Objective), _text(spec), *_array(w)
        super().__init__("survey_create", "psizp", *made)
        self._kept.append(objective)

    def expect(self, key: str, batch_size: int) -> float:
        return self._number("expect", "sz", _text(key), _size(batch_size))

    def measure(self, batch_size: int, batches: int) -> Noise:
        return _made(Noise, "survey_measure", "pzz", self, _size(batch_size), _size(batches))


class Archive(Handle):
    """A checkpoint. Fill it once: each save writes the arrays and handles as they are then."""

    _noun = "archive"

    def __init__(self) -> None:
        super().__init__("archive_create", "p", None)

    @staticmethod
    def load(file: File, context: Context | None = None) -> Archive:
        return _made(Archive, "archive_load", "ps", _within(context), _text(file))

    def save(self, file: File) -> None:
        self._call("save", "s", _text(file))

    def add(self, name: str, item: Array | Optimizer | Solver | EarlyStop | Path) -> None:
        if isinstance(item, Optimizer | Solver | EarlyStop | Path):
            self._call(f"add_{item._noun}", "sp", _text(name), item)
        else:
            self._call("add_array", "sizp", _text(name), *_array(item))
        self._kept.append(item)

    def read_array(self, name: str, into: Array) -> None:
        self._call("read_array", "sizp", _text(name), *_array(into, True))

    def read(self, name: str, kind: type[H]) -> H:
        return _made(kind, f"archive_read_{kind._noun}", "ps", self, _text(name))
