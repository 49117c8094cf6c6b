//! A safe Rust wrapper over part of gdn: optimizers, ζ, and solvers with a closure as the loss.
//! The rest of the C interface follows the same patterns.

use std::any::Any;
use std::ffi::{c_void, CStr, CString};
use std::marker::PhantomData;
use std::os::raw::c_char;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::ptr::{null, null_mut, NonNull};
use std::{fmt, slice};

type Raw = *mut c_void;
type Text = *const c_char;
type In = *const c_void;
type Out = *mut c_void;
type Function = unsafe extern "C" fn(Raw, usize, In, *mut f64, Out) -> i32;
type Create = unsafe extern "C" fn(Raw, Text, i32, usize, *mut Raw) -> i32;
type Destroy = unsafe extern "C" fn(Raw);
type Get = unsafe extern "C" fn(Raw, Text, *mut f64) -> i32;

#[link(name = "gdn")]
#[rustfmt::skip]
extern "C" {
    fn gdn_last_error() -> Text;
    fn gdn_stop_name(stop: i32) -> Text;

    fn gdn_regularizer_create(context: Raw, spec: Text, out: *mut Raw) -> i32;
    fn gdn_regularizer_destroy(regularizer: Raw);

    fn gdn_optimizer_create(context: Raw, spec: Text, dtype: i32, n: usize, out: *mut Raw) -> i32;
    fn gdn_optimizer_destroy(optimizer: Raw);
    fn gdn_optimizer_get(optimizer: Raw, key: Text, value: *mut f64) -> i32;
    fn gdn_optimizer_set(optimizer: Raw, key: Text, value: f64) -> i32;
    fn gdn_optimizer_regularize(optimizer: Raw, with: Raw, first: usize, count: usize) -> i32;
    fn gdn_optimizer_step(optimizer: Raw, dtype: i32, n: usize, w: Out, g: In) -> i32;

    fn gdn_noise_create(context: Raw, spec: Text, dtype: i32, n: usize, out: *mut Raw) -> i32;
    fn gdn_noise_destroy(noise: Raw);
    fn gdn_noise_get(noise: Raw, key: Text, value: *mut f64) -> i32;
    fn gdn_noise_set_reference(noise: Raw, dtype: i32, n: usize, g: In) -> i32;
    fn gdn_noise_add(noise: Raw, dtype: i32, n: usize, g: In, batch_size: usize) -> i32;

    fn gdn_objective_create_function(context: Raw, spec: Text, dtype: i32, n: usize,
        function: Function, user: Raw, release: Option<Destroy>, out: *mut Raw) -> i32;
    fn gdn_objective_destroy(objective: Raw);

    fn gdn_solver_create(context: Raw, spec: Text, dtype: i32, n: usize, out: *mut Raw) -> i32;
    fn gdn_solver_destroy(solver: Raw);
    fn gdn_solver_start(solver: Raw, dtype: i32, n: usize, w: In) -> i32;
    fn gdn_solver_minimize(solver: Raw, objective: Raw, progress: In, user: Raw, stop: *mut i32) -> i32;
    fn gdn_solver_result(solver: Raw, dtype: i32, n: usize, w: Out) -> i32;
}

pub const E_ARGUMENT: i32 = -1;
pub const E_NONFINITE: i32 = -2;

#[derive(Debug)]
pub struct Error {
    pub status: i32,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

fn check(status: i32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let message = unsafe { CStr::from_ptr(gdn_last_error()) }.to_string_lossy().into_owned();
    Err(Error { status, message })
}

fn refusal(message: &str) -> Error {
    Error { status: E_ARGUMENT, message: message.into() }
}

fn text(words: &str) -> Result<CString> {
    CString::new(words).map_err(|_| refusal("a spec or key holds a null character"))
}

/// A type of weight.
///
/// # Safety
/// `DTYPE` is the library's name for the type.
pub unsafe trait Real: Copy {
    const DTYPE: i32;
}
unsafe impl Real for f32 {
    const DTYPE: i32 = 1;
}
unsafe impl Real for f64 {
    const DTYPE: i32 = 2;
}

/// Owns one handle, and knows how to destroy it.
struct Handle(NonNull<c_void>, Destroy);

// A handle may move between threads.
unsafe impl Send for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe { (self.1)(self.raw()) }
    }
}

impl Handle {
    fn new(destroy: Destroy, create: impl FnOnce(*mut Raw) -> i32) -> Result<Self> {
        let mut raw = null_mut();
        check(create(&mut raw))?;
        Ok(Self(NonNull::new(raw).expect("success gives a handle"), destroy))
    }

    fn over<T: Real>(create: Create, destroy: Destroy, spec: &str, n: usize) -> Result<Self> {
        let spec = text(spec)?;
        Self::new(destroy, |out| unsafe { create(null_mut(), spec.as_ptr(), T::DTYPE, n, out) })
    }

    fn raw(&self) -> Raw {
        self.0.as_ptr()
    }

    fn get(&self, get: Get, key: &str) -> Result<f64> {
        let (key, mut value) = (text(key)?, 0.0);
        check(unsafe { get(self.raw(), key.as_ptr(), &mut value) })?;
        Ok(value)
    }
}

pub struct Optimizer<T>(Handle, PhantomData<T>);

impl<T: Real> Optimizer<T> {
    pub fn new(spec: &str, n: usize) -> Result<Self> {
        let handle = Handle::over::<T>(gdn_optimizer_create, gdn_optimizer_destroy, spec, n)?;
        Ok(Self(handle, PhantomData))
    }

    pub fn get(&self, key: &str) -> Result<f64> {
        self.0.get(gdn_optimizer_get, key)
    }

    pub fn set(&mut self, key: &str, value: f64) -> Result<()> {
        let key = text(key)?;
        check(unsafe { gdn_optimizer_set(self.0.raw(), key.as_ptr(), value) })
    }

    pub fn regularize(&mut self, spec: &str, range: std::ops::Range<usize>) -> Result<()> {
        let spec = text(spec)?;
        let with = Handle::new(gdn_regularizer_destroy, |out| unsafe {
            gdn_regularizer_create(null_mut(), spec.as_ptr(), out)
        })?;
        check(unsafe {
            gdn_optimizer_regularize(self.0.raw(), with.raw(), range.start, range.len())
        })
    }

    pub fn step(&mut self, w: &mut [T], g: &[T]) -> Result<()> {
        if w.len() != g.len() {
            return Err(refusal("w and g differ in length"));
        }
        let (n, w, g) = (w.len(), w.as_mut_ptr().cast(), g.as_ptr().cast());
        check(unsafe { gdn_optimizer_step(self.0.raw(), T::DTYPE, n, w, g) })
    }
}

pub struct Noise<T>(Handle, PhantomData<T>);

impl<T: Real> Noise<T> {
    pub fn new(spec: &str, n: usize) -> Result<Self> {
        Ok(Self(Handle::over::<T>(gdn_noise_create, gdn_noise_destroy, spec, n)?, PhantomData))
    }

    pub fn get(&self, key: &str) -> Result<f64> {
        self.0.get(gdn_noise_get, key)
    }

    pub fn set_reference(&mut self, g: &[T]) -> Result<()> {
        check(unsafe {
            gdn_noise_set_reference(self.0.raw(), T::DTYPE, g.len(), g.as_ptr().cast())
        })
    }

    pub fn add(&mut self, g: &[T], batch_size: usize) -> Result<()> {
        let (n, g) = (g.len(), g.as_ptr().cast());
        check(unsafe { gdn_noise_add(self.0.raw(), T::DTYPE, n, g, batch_size) })
    }
}

/// A loss, and the panic that it raised, which must not unwind through C.
struct Callback<'a, T> {
    loss: &'a mut dyn FnMut(&[T], &mut [T]) -> f64,
    panic: Option<Box<dyn Any + Send>>,
}

unsafe extern "C" fn call<T>(user: Raw, n: usize, w: In, loss: *mut f64, g: Out) -> i32 {
    let callback = &mut *user.cast::<Callback<T>>();
    let (w, g) = (slice::from_raw_parts(w.cast(), n), slice::from_raw_parts_mut(g.cast(), n));
    match catch_unwind(AssertUnwindSafe(|| (callback.loss)(w, g))) {
        Ok(value) => *loss = value,
        Err(panic) => callback.panic = Some(panic),
    }
    callback.panic.is_some().into()
}

/// Moves w to a minimum of `loss`, which writes its gradient too, and says why the solver stopped.
pub fn minimize<T: Real>(
    spec: &str,
    w: &mut [T],
    mut loss: impl FnMut(&[T], &mut [T]) -> f64,
) -> Result<String> {
    let (dtype, n, w) = (T::DTYPE, w.len(), w.as_mut_ptr().cast::<c_void>());
    let mut callback = Callback { loss: &mut loss, panic: None };
    let user = (&mut callback as *mut Callback<T>).cast();
    let objective = Handle::new(gdn_objective_destroy, |out| unsafe {
        gdn_objective_create_function(null_mut(), null(), dtype, n, call::<T>, user, None, out)
    })?;
    let solver = Handle::over::<T>(gdn_solver_create, gdn_solver_destroy, spec, n)?;
    check(unsafe { gdn_solver_start(solver.raw(), dtype, n, w) })?;

    let mut stop = 0;
    let status = unsafe {
        gdn_solver_minimize(solver.raw(), objective.raw(), null(), null_mut(), &mut stop)
    };
    if let Some(panic) = callback.panic.take() {
        resume_unwind(panic);
    }
    check(status)?;
    check(unsafe { gdn_solver_result(solver.raw(), dtype, n, w) })?;
    Ok(unsafe { CStr::from_ptr(gdn_stop_name(stop)) }.to_string_lossy().into_owned())
}
