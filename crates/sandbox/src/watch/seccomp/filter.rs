//! The program that has the kernel tell the watcher of a call.

use std::mem::offset_of;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter,
};

use super::calls::{self, When};

/// `AUDIT_ARCH_*`. Calls of another architecture have other numbers, and pass unwatched.
const ARCHITECTURE: u32 = if cfg!(target_arch = "aarch64") { 0xc000_00b7 } else { 0xc000_003e };

pub fn filter(trace: bool) -> Vec<sock_filter> {
    let notify = statement(BPF_RET, libc::SECCOMP_RET_USER_NOTIF);
    let pass = statement(BPF_RET, libc::SECCOMP_RET_ALLOW);
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        jump(BPF_JEQ, ARCHITECTURE, 1, 0),
        pass,
        load(offset_of!(seccomp_data, nr)),
    ];
    for watched in calls::all().filter(|watched| trace || !watched.is_for_traces_only()) {
        let test = |argument: usize, bits, set, clear| {
            let low_half = offset_of!(seccomp_data, args) + 8 * argument;
            vec![load(low_half), jump(BPF_JSET, bits, 0, 1), set, clear]
        };
        let body = match watched.when {
            When::Always => vec![notify],
            When::AnySet(argument, bits) => test(argument, bits, notify, pass),
            When::NoneSet(argument, bits) => test(argument, bits, pass, notify),
        };
        program.push(jump(BPF_JEQ, watched.number as u32, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(pass);
    program
}

fn load(offset: usize) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn jump(test: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt, jf, k }
}
