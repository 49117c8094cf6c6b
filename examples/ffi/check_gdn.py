"""Checks gdn.py against NumPy and closed forms, and shows how each part of it is used."""

import copy
import gc
import io
import os
import signal
import tempfile
import threading
import time
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gdn
import numpy as np
from gdn import Array
from numpy.testing import assert_allclose, assert_array_equal

random = np.random.default_rng(1)
X = random.normal(size=(200, 3))
Y = X @ [1.0, -2.0, 0.5] + random.normal(size=200)


def least_squares(w: Array, rows: Any = slice(None)) -> tuple[float, Array]:
    miss = X[rows] @ w - Y[rows]
    return miss @ miss / (2 * miss.size), X[rows].T @ miss / miss.size


class OwnLoop(unittest.TestCase):
    def test_adamw_follows_its_equations_in_place(self) -> None:
        for dtype in np.float32, np.float64:
            w = np.ones((2, 3), dtype)
            expected, m, v = np.ones((3, 2, 3))
            m[:] = v[:] = 0
            adam = gdn.Optimizer("adam lr=0.1", w)
            adam.regularize("weight_decay alpha=0.5")
            for t in range(1, 6):
                g: Array = random.normal(size=w.shape).astype(dtype)
                adam.step(w, g)
                m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
                direction = m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
                expected = 0.95 * expected - 0.1 * direction
            assert_allclose(w, expected, atol=1e-5)

    def test_a_list_steps_as_one_array(self) -> None:
        w = [np.zeros(2), np.zeros(1), np.zeros(1)]
        sgd = gdn.Optimizer("sgd", w, gdn.Context("threads=2"))
        sgd["lr"] = 1
        sgd.group("lr_scale=0.5", 3)
        sgd.step_arrays(w, [np.ones(2), None, np.ones(1)])
        assert_array_equal(np.concatenate(w), [-1, -1, 0, -0.5])

    def test_smd_takes_hv(self) -> None:
        w, v = np.ones(2), np.zeros(2)
        smd = gdn.Optimizer("smd lr=0.1 normalize=0 guard=0", w)
        smd.step_hv(w, np.array([1.0, 2.0]), v)
        smd.direction(v)
        assert_allclose([w, v], [[0.9, 0.8], [-0.1, -0.2]])

    def test_dropout_and_early_stopping(self) -> None:
        x = np.ones(1000, np.float32)
        gdn.Dropout("p=0.5").apply(1, x, x)
        self.assertEqual(set(x), {0, 2})
        w = np.zeros(1)
        patience = gdn.EarlyStop("patience=1", w)
        self.assertEqual([patience.update(loss, w + loss) for loss in (2, 1, 3)], [0, 0, 1])
        patience.restore(w)
        self.assertEqual(w[0], 1)

    def test_zeta_and_xi(self) -> None:
        reference, batches = random.normal(size=4), random.normal(size=(9, 4))
        noise = gdn.Noise("", reference)
        noise.set_reference([reference[:1], reference[1:]])
        for g in batches:
            noise.add(g, 8)
        misses = (batches - reference) ** 2
        assert_allclose(noise["zeta"], misses.sum(axis=1).mean())
        assert_allclose(noise.get_range("zeta", 3), misses[:, 3].mean())

        w, g = np.zeros(1), np.ones(1)
        path = gdn.Path("", w)
        path.add(w, g, 0)
        path.add(w + 1, g, 4, inside=True)
        path.add(w + 2, g, 4)
        path.break_off()
        path.add(w + 9, g, 9)
        assert_allclose([path["length"], path["xi"]], [2, 3])

    def test_a_checkpoint_resumes_with_the_same_bits(self) -> None:
        w, w_back = np.zeros(3), np.zeros(3)
        adam = gdn.Optimizer("adam", w)
        checkpoint = gdn.Archive()
        checkpoint.add("w", w)
        checkpoint.add("adam", adam)
        adam.step(w, least_squares(w)[1])
        with tempfile.TemporaryDirectory() as folder:
            checkpoint.save(f"{folder}/run")
            saved = gdn.Archive.load(f"{folder}/run")
        saved.read_array("w", w_back)
        saved.read("adam", gdn.Optimizer).step(w_back, least_squares(w_back)[1])
        adam.step(w, least_squares(w)[1])
        assert_array_equal(w_back, w)


class Refusals(unittest.TestCase):
    def test_an_array_that_would_need_converting_is_refused(self) -> None:
        good, fixed = np.zeros((2, 2)), np.ones((2, 2))
        fixed.flags.writeable = False
        sgd = gdn.Optimizer("sgd lr=1", good)
        cases: list[tuple[Any, type[Exception], str]] = [
            (good.tolist(), TypeError, "list"),
            (good.astype(np.int64), TypeError, "int64"),
            (good.astype(np.float32), TypeError, "float32"),
            (good.astype(good.dtype.newbyteorder()), TypeError, "f8"),
            (np.zeros(3), ValueError, "shape"),
            (np.zeros((2, 4))[:, ::2], ValueError, "contiguous"),
            (np.zeros((2, 2)).T, ValueError, "contiguous"),
            (np.zeros(33, np.uint8)[1:].view(np.float64).reshape(2, 2), ValueError, "aligned"),
        ]
        for bad, kind, words in cases:
            self.assertRaisesRegex(kind, words, sgd.step, bad, good)
            self.assertRaisesRegex(kind, words, sgd.step, good, bad)
            self.assertRaisesRegex(kind, words, sgd.step_arrays, [good], [bad])
        self.assertRaisesRegex(ValueError, "read-only", sgd.step, fixed, good)
        self.assertRaisesRegex(ValueError, "read-only", sgd.step_arrays, [fixed], [good])
        self.assertRaises(ValueError, sgd.step_arrays, [good], [good, good])
        self.assertRaises(TypeError, gdn.Optimizer, "sgd", [good, good.astype(np.float32)])
        sgd.step(good, fixed)
        assert_array_equal(good, -fixed)

    def test_a_failure_raises_its_status_and_message(self) -> None:
        w = np.zeros(2)
        self.assertRaisesRegex(gdn.Error, "no key 'rate'", gdn.Optimizer, "adam rate=1", w)
        sgd = gdn.Optimizer("sgd", w)
        with self.assertRaisesRegex(gdn.Error, r"g\[1\]") as caught:
            sgd.step(w, np.array([0, np.nan]))
        self.assertEqual(caught.exception.status, "GDN_E_NONFINITE")
        self.assertRaisesRegex(gdn.Error, "takes 2 values", sgd.step, np.ones(3), np.ones(3))

    def test_what_c_could_not_notice_is_refused(self) -> None:
        w = np.zeros(2)
        sgd: Any = gdn.Optimizer("sgd", w)
        self.assertRaises(ValueError, gdn.Optimizer, "sgd\0 lr=1", w)
        self.assertRaises(ValueError, gdn.Noise("", w).add, w, -1)
        self.assertRaises(TypeError, gdn.Survey, sgd, "", w)
        self.assertRaises(TypeError, gdn.Dropout, "", sgd)
        self.assertRaises(TypeError, copy.copy, sgd)


class Callbacks(unittest.TestCase):
    def test_the_solver_and_the_trainer_find_the_ridge_solution(self) -> None:
        expected = np.linalg.solve(X.T @ X / len(X) + 0.1 * np.eye(3), X.T @ Y / len(X))
        w = np.zeros(3)
        objective = gdn.Objective(least_squares, w, examples=len(X))
        self.assertLess(objective.check_gradient(w), 1e-6)

        trainer = gdn.Trainer("epochs=100 batch=20", "sgd lr=0.1 schedule=cosine", objective, w)
        trainer.regularize("l2 alpha=0.1")
        self.assertEqual(trainer.run(lambda: trainer["epoch"] == 2), "cancelled")
        log: Any = io.StringIO()
        self.assertEqual(trainer.run(lambda: log.write(".")), "limit")
        trainer.result(w)
        assert_allclose(w, expected, atol=1e-2)

        solver = gdn.Solver("lbfgs", w)
        solver.regularize("l2 alpha=0.1")
        self.assertEqual(solver.minimize(gdn.Objective(least_squares, w), w), "converged")
        assert_allclose(w, expected, atol=1e-6)

    def test_a_survey_gives_the_variance_of_the_gradients(self) -> None:
        w = np.zeros(3)
        sigma2 = np.var(X * Y[:, None], axis=0).sum()
        survey = gdn.Survey(gdn.Objective(least_squares, w, len(X)), "replacement=1", w)
        gc.collect()
        assert_allclose(survey.expect("zeta", 10), sigma2 / 10)
        assert_allclose(survey.measure(10, 1000)["zeta"], sigma2 / 10, rtol=0.15)

    def test_what_is_borrowed_lives_as_long_as_its_user(self) -> None:
        def function(w: Array) -> tuple[float, Array]:
            return least_squares(w)

        w = np.zeros(3)
        borrowed = weakref.ref(function), weakref.ref(w)
        trainer, archive = gdn.Trainer("", "sgd", gdn.Objective(function, w), w), gdn.Archive()
        archive.add("w", w)
        del function, w
        gc.collect()
        self.assertTrue(all(reference() is not None for reference in borrowed))
        del trainer, archive
        gc.collect()
        self.assertTrue(all(reference() is None for reference in borrowed))

    def test_an_exception_comes_out_of_the_call(self) -> None:
        def absent(w: Array) -> tuple[float, Array]:
            raise KeyError("mine")

        w = np.zeros(3)
        solver = gdn.Solver("lbfgs", w)
        self.assertRaisesRegex(KeyError, "mine", solver.minimize, gdn.Objective(absent, w), w)
        short = gdn.Objective(lambda w: (0.0, w[:1]), w)
        self.assertRaisesRegex(ValueError, "shape", solver.minimize, short, w)
        trainer = gdn.Trainer("", "sgd", gdn.Objective(least_squares, w), w)
        self.assertRaises(ZeroDivisionError, trainer.run, lambda: 1 / 0 > 0)

    def test_threads_that_share_an_objective_get_their_own_exceptions(self) -> None:
        def refuse(w: Array) -> tuple[float, Array]:
            raise KeyError(w[0])

        objective = gdn.Objective(refuse, np.zeros(1))

        def raised_at(start: float) -> object:
            with self.assertRaises(KeyError) as caught:
                gdn.Survey(objective, "", np.array([start]))
            return caught.exception.args[0]

        with ThreadPoolExecutor(4) as pool:
            assert_array_equal(list(pool.map(raised_at, np.arange(500.0))), range(500))

    def test_ctrl_c_stops_a_run_wherever_it_lands(self) -> None:
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        w = np.zeros(1 << 18)  # so that much of the time goes by in C
        objective = gdn.Objective(lambda w: (0.0, w), w)
        for attempt in range(20):
            trainer = gdn.Trainer("epochs=1000000", "adam", objective, w)
            deadline = time.monotonic() + 10
            with self.assertRaises(KeyboardInterrupt):
                threading.Timer(
                    0.005 + attempt / 3000, os.kill, (os.getpid(), signal.SIGINT)
                ).start()
                trainer.run(lambda: time.monotonic() > deadline)  # noqa: B023


if __name__ == "__main__":
    unittest.main()
