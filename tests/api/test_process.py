"""The Python API as a guest in another program: its threads and its signals."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
# Z3 is needed to see that the two are equal, and each constant makes another proof.
PROVE = """
import shadowfill
from pathlib import Path

def prove(number):
    before, after = Path(f"{number}.a.s"), Path(f"{number}.b.s")
    before.write_text(f"v_and_b32 v0, {number}, v1\\nv_or_b32 v0, v0, v1\\nv_xor_b32 v0, v0, v3\\n")
    after.write_text("v_xor_b32 v0, v1, v3\\n")
    return shadowfill.verify(before, after, mcpu="gfx942", time_limit=600).verdict
"""
THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor

sys.setswitchinterval(1e-4)
Path("k.s").write_text("v_pk_add_f32 v[0:1], v[2:3], v[4:5]\\nv_mul_f32 v6, v2, v3\\n")
Path("k.ll").write_text('''
define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %c) {
entry:
  %v = load <4 x i8>, ptr addrspace(1) %p
  br i1 %c, label %then, label %end
then:
  store <4 x i8> %v, ptr addrspace(1) null
  br label %end
end:
  ret void
}''')
calls = [
    lambda: shadowfill.solve("k.s", mcpu="gfx942", scheduler="list", time_limit=600).exit_status,
    lambda: prove(99),
    lambda: shadowfill.audit("live-reg", "k.ll", mcpu="gfx942", workers=1).verdict != "unknown",
    lambda: shadowfill.analyze("k.s", mcpu="gfx942").exit_status,
]
with ThreadPoolExecutor(8) as pool:
    print(*pool.map(lambda call: call(), calls * 2), *set(pool.map(prove, range(1, 40))))

import z3
print(z3.z3._main_ctx)
"""
INTERRUPT = """
import os, signal, threading
from shadowfill.ir.budget import Budget
from shadowfill.session import until_interrupted

signal.signal(signal.SIGINT, signal.default_int_handler)
budget = Budget.of(600)

def work():
    prove(5)
    shadowfill.solve(GRAPH, workers=1, time_limit=600)
    signal.pthread_kill(threading.get_ident(), signal.SIGINT)
    return budget.stop.wait(100)

print(until_interrupted(work, budget))
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    threading.Event().wait()
except KeyboardInterrupt:
    print("woken")
"""


def printed(script, folder):
    command = [sys.executable, "-c", PROVE + script]
    return subprocess.check_output(command, cwd=folder, text=True, timeout=600).split()


def test_threads_may_call_at_once_from_the_start_and_z3s_shared_context_is_left_alone(tmp_path):
    assert printed(THREADS, tmp_path) == [*["0", "ok", "True", "0"] * 2, "ok", "None"]


def test_ctrl_c_is_heeded_after_the_solvers_have_run(tmp_path):
    graph = BENCHMARKS / "graphs" / "graph10.json"
    assert printed(f"GRAPH = {str(graph)!r}" + INTERRUPT, tmp_path) == ["True", "woken"]
