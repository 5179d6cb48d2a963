//! Starts a run's proxy, if it needs one.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use leash_denials::Recorder;
use leash_policy::Platform;
use leash_proxy::{Options, Proxy, Upstream};

use super::reload::Source;
use super::{reporting, variables};
use crate::Error;
use crate::plan::Plan;
use crate::site::Variables;

/// The proxy's port in a Linux run's own network: above those that the kernel hands out, and away
/// from those that servers usually take.
const PRIVATE_PORT: u16 = 61080;

/// The run's way out to the network. Dropping it stops the proxy.
#[derive(Default)]
pub(crate) struct Gateway {
    port: Option<u16>,
    /// Until there is a listener to serve.
    waiting: Option<Box<(Options, Arc<Source>)>>,
    _following: Option<Sender<()>>,
    _proxy: Option<Proxy>,
}

impl Gateway {
    /// Points `environment` at the proxy. On Linux that starts later, in [`serve`](Self::serve).
    pub fn start(
        plan: &Plan,
        recorder: Option<&Recorder>,
        environment: &mut Variables,
    ) -> Result<Self, Error> {
        let (network, platform) = (&plan.policy.network, plan.policy.platform());
        if !network.needs_proxy() {
            return Ok(Self::default());
        }
        let (mut options, source) = options(plan, recorder)?;
        let (listener, port) = match platform {
            Platform::Linux => (None, PRIVATE_PORT),
            // Every program on the Mac can reach the port, so this one takes a password.
            Platform::MacOs => {
                options.secret = Some(secret().map_err(failed)?);
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
                let port = listener.local_addr().map_err(failed)?.port();
                (Some(listener), port)
            }
        };
        let url = leash_proxy::url(port, options.secret.as_deref());
        variables::set(environment, &url, variables::skips_proxy_for_loopback(network, platform));
        let waiting = Some(Box::new((options, source)));
        let mut gateway = Self { port: Some(port), waiting, ..Self::default() };
        if let Some(listener) = listener {
            gateway.listen(listener)?;
        }
        Ok(gateway)
    }

    /// The loopback port at which the command finds the proxy.
    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// Takes the listener that was bound inside the network namespace.
    #[cfg(target_os = "linux")]
    pub fn serve(&mut self, listener: TcpListener) -> Result<(), Error> {
        if let Some((options, _)) = self.waiting.as_deref_mut() {
            let inside = listener.try_clone().map_err(failed)?;
            let connect = move |to: &[_]| super::namespace::connect_beside(&inside, to);
            options.own_loopback = Some(Box::new(connect));
        }
        self.listen(listener)
    }

    fn listen(&mut self, listener: TcpListener) -> Result<(), Error> {
        let Some((options, source)) = self.waiting.take().map(|both| *both) else { return Ok(()) };
        let proxy = Proxy::start(listener, options).map_err(failed)?;
        if let Ok(mut rules) = source.rules.lock() {
            *rules = Some(proxy.rules());
        }
        if source.planned.uses_config {
            self._following = Some(source.follow().map_err(failed)?);
        }
        self._proxy = Some(proxy);
        Ok(())
    }
}

fn options(plan: &Plan, recorder: Option<&Recorder>) -> Result<(Options, Arc<Source>), Error> {
    let site = &plan.site;
    let source = Arc::new(Source {
        context: site.context(),
        place: site.place(),
        planned: plan.network.clone(),
        rules: Mutex::default(),
    });
    let mut options = Options::new(plan.policy.network.clone());
    let variable = |name: &str| Some(site.variable(name)?.to_string_lossy().into_owned());
    options.upstream =
        Upstream::from_variables(variable).map_err(|error| Error::Invalid(error.to_string()))?;
    if let Some(recorder) = recorder {
        let (reporter, asker, source) = (recorder.clone(), recorder.clone(), Arc::clone(&source));
        options.report = Box::new(move |event| reporting::report(&reporter, event));
        options.ask = Box::new(move |to, reply| reporting::ask(&asker, &source, to, reply));
    }
    Ok((options, source))
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

fn failed(cause: io::Error) -> Error {
    Error::io("start the run's proxy", cause)
}
