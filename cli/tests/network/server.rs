//! A small HTTP server that remembers what it was asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Request {
    /// Such as `GET /path`.
    pub line: String,
    pub body: String,
}

pub struct Server {
    pub port: u16,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn new(answer: impl Fn(&Request, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), seen: Arc::default() };
        let (answer, seen) = (Arc::new(answer), Arc::clone(&server.seen));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (answer, seen) = (Arc::clone(&answer), Arc::clone(&seen));
                thread::spawn(move || {
                    if let Some(request) = read(&stream) {
                        seen.lock().unwrap().push(request.line.clone());
                        answer(&request, &mut stream);
                    }
                });
            }
        });
        server
    }

    /// Answers everything with "hello".
    pub fn hello() -> Self {
        Self::new(|_, stream| respond(stream, 200, "text/plain", b"hello\n"))
    }

    /// Serves a folder's files.
    pub fn files(root: PathBuf) -> Self {
        Self::new(move |request, stream| {
            let path = root.join(request.line.split([' ', '?']).nth(1).unwrap().trim_matches('/'));
            match (std::fs::read(&path), std::fs::read(path.join("index.html"))) {
                (Ok(file), _) => respond(stream, 200, "application/octet-stream", &file),
                (_, Ok(page)) => respond(stream, 200, "text/html", &page),
                _ => respond(stream, 404, "text/plain", b""),
            }
        })
    }

    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }

    /// `localhost:PORT`, as a rule or in a URL.
    pub fn host(&self) -> String {
        format!("localhost:{}", self.port)
    }

    /// A URL for this server under the name `NAME.localhost`.
    pub fn url(&self, name: &str) -> String {
        format!("http://{name}.{}", self.host())
    }
}

pub fn respond(stream: &mut TcpStream, status: u16, kind: &str, body: &[u8]) {
    let head = format!(
        "HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = |line: &String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    let mut body = String::new();
    reader.take(head.iter().find_map(length).unwrap_or(0)).read_to_string(&mut body).ok()?;
    Some(Request { line: head.first()?.rsplit_once(' ')?.0.to_owned(), body })
}
