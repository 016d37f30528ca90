"""What students write in notebooks. Each snippet leaves `ok` true where it works as meant.

They were written before either tool ran them. `PORT` is that of the test's own server.
"""

BESIDE = {
    "rows.csv": "a,b\n1,2\n3,4\n",
    "data/notes.txt": "one\ntwo\n",
    "data/table.json": '{"a": 1}',
    "course_tools.py": "def twice(x):\n    return 2 * x\n",
    "script.py": "from_script = 7\n",
    "package/__init__.py": "from .inner import n\n",
    "package/inner.py": "n = 5\n",
}

MAGICS = {
    "time_line": "%time x = sum(range(10))\nok = x == 45",
    "time_cell": "%%time\nok = True",
    "timeit": "t = %timeit -n1 -r1 -o -q sum(range(9))\nok = t.best > 0",
    "timeit_cell": "%%timeit -n1 -r1\nglobals()['ok'] = True",
    "capture": "%%capture said\nimport sys\nprint('x', file=sys.stderr)\nok = True",
    "store": "kept = 5\n%store kept\ndel kept\n%store -r kept\nok = kept == 5",
    "store_list": "%store\n%store -z\nok = True",
    "autoreload": "%load_ext autoreload\n%autoreload 2\nok = True\n%autoreload 0",
    "matplotlib_inline": "%matplotlib inline\nok = True",
    "retina": "%config InlineBackend.figure_format = 'retina'\nok = True",
    "completer": "%config Completer.use_jedi = False\nok = True",
    "env": "%env COLOUR=red\nimport os\nok = os.environ['COLOUR'] == 'red'",
    "who": "mine = 1\n%who\n%whos int\nnames = %who_ls\nok = 'mine' in names",
    "pwd": "import os\nhere = %pwd\nok = here == os.getcwd()",
    "cd": "%cd data\nimport os\nok = os.path.exists('notes.txt')\n%cd ..",
    "ls": "%ls\nok = True",
    "run": "%run script.py\nok = from_script == 7",
    "writefile": "%%writefile made.py\nok = True",
    "prun": "%prun -q sum(range(9))\nok = True",
    "precision": "%precision 3\n%precision\nok = True",
    "xmode": "%xmode Plain\nok = True",
    "pdb_off": "%pdb off\nok = True",
    "history": "%history -n 1\nok = True",
    "help_mark": "len?\nok = True",
    "source_mark": "import course_tools\ncourse_tools.twice??\nok = True",
    "autosave": "%autosave 60\nok = True",
    "clear": "%clear\nok = True",
    "lsmagic": "%lsmagic\nok = True",
    "xdel": "gone = 1\n%xdel gone\nok = 'gone' not in globals()",
    "html": "get_ipython().run_cell_magic('html', '', '<b>x</b>')\nok = True",
    "bash": "get_ipython().run_cell_magic('bash', '--out o', 'echo hi')\nok = o == 'hi\\n'",
    "unknown_magic": "%no_such_magic\nok = True",
    "own_magic": """
        from IPython.core.magic import register_line_magic
        @register_line_magic
        def shout(line): return line.upper()
        word = %shout a
        ok = word == 'A'
    """,
    "shell_name": "ok = get_ipython().__class__.__name__ == 'ZMQInteractiveShell'",
    "kernel_config": "ok = 'IPKernelApp' in get_ipython().config",
    "kernel_module": "import sys\nok = 'ipykernel' in sys.modules",
    "kernel_attribute": "ok = hasattr(get_ipython(), 'kernel')",
}
COMMANDS = {
    "echo": "word = 'hi'\nout = !echo {word}\nok = out == ['hi']",
    "head": "out = !head -1 rows.csv\nok = out == ['a,b']",
    "mkdir": "!mkdir -p out/deep && cp rows.csv out/deep\nok = bool(open('out/deep/rows.csv'))",
    "python": "out = !python -c 'print(6 * 7)'\nok = out == ['42']",
    "failing_command": "!cat nothing.txt\nok = True",
    "subprocess": """
        import subprocess, sys
        ok = subprocess.check_output([sys.executable, '-c', 'print(1)'], text=True) == '1\\n'
    """,
    "os_system": "import os\nok = os.system('true') == 0",
    "own_script": "!echo 'echo 1' > s.sh; chmod +x s.sh\nout = !./s.sh\nok = out == ['1']",
}
BARS = {
    "tqdm_plain": "from tqdm import tqdm\nok = sum(tqdm(range(4))) == 6",
    "tqdm_auto": "from tqdm.auto import tqdm\nok = sum(tqdm(range(4))) == 6",
    "tqdm_notebook": "from tqdm.notebook import trange\nok = sum(trange(4)) == 6",
    "tqdm_stdout": "import sys, tqdm\nok = sum(tqdm.tqdm(range(4), file=sys.stdout)) == 6",
    "tqdm_by_hand": """
        from tqdm.auto import tqdm
        with tqdm(total=2) as bar:
            bar.update(2); bar.set_postfix(loss=1); tqdm.write('done')
        ok = bar.n == 2
    """,
    "tqdm_pandas": """
        import pandas as pd
        from tqdm.auto import tqdm
        tqdm.pandas()
        ok = pd.Series([1, 2]).progress_apply(abs).sum() == 3
    """,
    "tqdm_threads": """
        from tqdm.contrib.concurrent import thread_map
        ok = thread_map(abs, [-1, -2], max_workers=2) == [1, 2]
    """,
    "rich_print": "import rich\nrich.print({'a': 1})\nok = True",
    "rich_track": "from rich.progress import track\nok = sum(track(range(4))) == 6",
    "carriage_return": "for i in range(3): print(f'\\r{i}', end='', flush=True)\nok = True",
}
WIDGETS = {
    "slider": "import ipywidgets as w\ns = w.IntSlider(3)\ndisplay(s)\nok = s.value == 3",
    "observe": """
        import ipywidgets as w
        seen, s = [], w.IntSlider()
        s.observe(lambda change: seen.append(change.new), 'value')
        s.value = 4
        ok = seen == [4]
    """,
    "interact": """
        from ipywidgets import interact
        seen = []
        @interact(x=(0, 4))
        def show(x): seen.append(x)
        ok = seen[:1] == [2]
    """,
    "output": "import ipywidgets as w\nwith w.Output(): print('x')\nok = True",
    "output_stderr": """
        import sys, ipywidgets as w
        with w.Output(): print('x', file=sys.stderr)
        ok = True
    """,
    "button": """
        import ipywidgets as w
        seen, b = [], w.Button()
        b.on_click(seen.append); b.click(); display(w.VBox([b]))
        ok = len(seen) == 1
    """,
}
ONE = "import asyncio\nasync def one():\n    await asyncio.sleep(0)\n    return 1\n"
ASYNC = {
    "await": ONE + "ok = await one() == 1",
    "create_task": ONE + "task = asyncio.create_task(one())\nok = await task == 1",
    "ensure_future": ONE + "task = asyncio.ensure_future(one())\nok = await task == 1",
    "gather": ONE + "both = asyncio.gather(one(), one())\nok = await both == [1, 1]",
    "running_loop": ONE + "ok = await asyncio.get_running_loop().create_task(one()) == 1",
    "loop_kept": ONE + "loop = asyncio.get_event_loop()\nok = await loop.create_task(one()) == 1",
    "future": ONE + "f = asyncio.Future()\nf.get_loop().call_soon(f.set_result, 1)\nok = await f",
    "queue": ONE + "q = asyncio.Queue()\nq.put_nowait(1)\nok = await q.get() == 1",
    "to_thread": ONE + "ok = await asyncio.to_thread(abs, -1) == 1",
    "wait_for": ONE + "ok = await asyncio.wait_for(one(), 5) == 1",
    "task_group": ONE + "async with asyncio.TaskGroup() as g: t = g.create_task(one())\nok = True",
    "async_for": "async def two():\n    yield 2\nok = [x async for x in two()] == [2]",
    "background": ONE
    + "async def work():\n    global ok\n    ok = True\nasyncio.create_task(work());",
    "asyncio_run": ONE + "ok = asyncio.run(one()) == 1",
    "run_in_thread": ONE
    + "from concurrent.futures import ThreadPoolExecutor as T\n"
    + "ok = T().submit(asyncio.run, one()).result() == 1",
    "task_after_run": ONE + "task = asyncio.create_task(one())\nok = await task == 1",
}
INPUT = {
    "input": "ok = bool(input('Name? '))",
    "input_caught": "try: input()\nexcept Exception: ok = True",
    "input_patched": """
        from unittest.mock import patch
        with patch('builtins.input', return_value='3'): ok = input() == '3'
    """,
    "getpass": "import getpass\nok = bool(getpass.getpass())",
    "stdin": "import sys\nok = sys.stdin.read() == ''",
    "sys_exit": "import sys\nsys.exit(0)\nok = True",
    "known_args": "import argparse\nok = bool(argparse.ArgumentParser().parse_known_args())",
    "main_guard": "if __name__ == '__main__': ok = True",
    "dunder_file": "ok = bool(__file__)",
}
FILES = {
    "read": "ok = open('data/notes.txt').read().split() == ['one', 'two']",
    "pathlib": "from pathlib import Path\nok = (Path.cwd() / 'data' / 'notes.txt').is_file()",
    "glob": "import glob\nok = glob.glob('data/*.json') == ['data/table.json']",
    "walk": "import os\nok = any('notes.txt' in names for _, _, names in os.walk('.'))",
    "module": "from course_tools import twice\nok = twice(2) == 4",
    "package": "import package\nok = package.n == 5",
    "reload": "import importlib, course_tools\nok = bool(importlib.reload(course_tools))",
    "sys_path": "import sys\nsys.path.append('package')\nimport inner\nok = inner.n == 5",
    "chdir": "import os\nos.chdir('data')\nok = os.path.exists('notes.txt')\nos.chdir('..')",
    "append": "print('5,6', file=open('more.csv', 'a'))\nok = True",
    "tempfile": "import tempfile\nwith tempfile.NamedTemporaryFile() as f: ok = f.write(b'x')",
    "slash_tmp": "ok = open('OUTSIDE/written.txt', 'w').write('x')",
    "outside_read": "ok = open('OUTSIDE/given.txt').read() == 'x'",
    "outside_swallowed": "try: ok = bool(open('OUTSIDE/given.txt'))\nexcept OSError: pass",
    "outside_glob": "import glob\nok = bool(glob.glob('OUTSIDE/*'))",
    "parent": "import os\nok = os.path.exists('../../../nbgrader_config.py')",
    "own_notebook": "import glob\nok = bool(glob.glob('*.ipynb'))",
    "missing": "ok = bool(open('nothing.txt'))",
    "shutil": "import shutil\nok = shutil.copytree('data', 'copy')\nshutil.rmtree('copy')",
    "zip": """
        import shutil
        shutil.unpack_archive(shutil.make_archive('z', 'zip', 'data'), 'z')
        ok = 1
    """,
    "sqlite": """
        import sqlite3
        with sqlite3.connect('my.db') as db:
            db.execute('create table t (x)'); db.execute('insert into t values (1)')
        ok = db.execute('select x from t').fetchall() == [(1,)]
    """,
    "shelve": "import shelve\nwith shelve.open('shelf') as s: s['a'] = ok = True",
    "pickle_class": "import pickle\nclass P: pass\nok = type(pickle.loads(pickle.dumps(P()))) is P",
    "modified_time": """
        import os
        open('t', 'w').close(); os.utime('t', (5, 5))
        ok = os.path.getmtime('t') == 5
    """,
    "urlopen": "from urllib.request import urlopen\nok = bool(urlopen('http://127.0.0.1:PORT'))",
    "requests_swallowed": """
        import requests
        try: ok = requests.get('http://127.0.0.1:PORT').ok
        except Exception: pass
    """,
}
PARALLEL = {
    "thread": """
        import threading
        seen = []
        t = threading.Thread(target=lambda: (print('x'), seen.append(1))); t.start(); t.join()
        ok = seen == [1]
    """,
    "thread_pool": """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(4) as pool: ok = list(pool.map(abs, [-1])) == [1]
    """,
    "process_pool": """
        from concurrent.futures import ProcessPoolExecutor
        def square(x): return x * x
        with ProcessPoolExecutor(2) as pool: ok = list(pool.map(square, [3])) == [9]
    """,
    "pool": "import multiprocessing as m\nwith m.Pool(2) as p: ok = p.map(abs, [-1]) == [1]",
    "manager": "import multiprocessing as m\nwith m.Manager() as s: ok = s.list([1])[0] == 1",
    "joblib": """
        from joblib import Parallel, delayed
        ok = Parallel(2, prefer='threads')(delayed(abs)(x) for x in [-1]) == [1]
    """,
    "alarm": "import signal\nsignal.signal(signal.SIGALRM, print); signal.alarm(0)\nok = True",
    "timer": """
        import threading
        e = threading.Event()
        threading.Timer(0, e.set).start()
        ok = e.wait(9)
    """,
}
OUTPUT = {
    "log_to_stdout": """
        import logging, sys
        log = logging.getLogger('mine'); log.addHandler(logging.StreamHandler(sys.stdout))
        log.error('x')
        ok = True
    """,
    "log_to_file": """
        import logging
        log = logging.getLogger('filed'); log.addHandler(logging.FileHandler('log'))
        log.error('x')
        ok = open('log').read() == 'x\\n'
    """,
    "log_error": "import logging\nlogging.getLogger('loud').error('x')\nok = True",
    "warning": "import warnings\nwarnings.warn('x')\nok = True",
    "deprecation": "import warnings\nwarnings.simplefilter('ignore', FutureWarning)\nok = True",
    "print_exc": "import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()\nok = True",
    "markdown": """
        from IPython.display import *
        display(Markdown('*a*'), HTML('a'), JSON({}))
        ok = 1
    """,
    "display_id": "handle = display('a', display_id=True)\nhandle.update('b')\nok = True",
    "clear_output": "from IPython.display import clear_output\nclear_output(wait=True)\nok = True",
    "redirect": """
        import contextlib, io
        with contextlib.redirect_stdout(io.StringIO()) as said: print('x')
        ok = said.getvalue() == 'x\\n'
    """,
    "stream_facts": "import sys\nok = not sys.stdout.isatty() and bool(sys.stdout.encoding)",
    "terminal_size": "import shutil\nok = shutil.get_terminal_size().columns > 0",
    "getsource": "import inspect\ndef f(): return 17\nok = '17' in inspect.getsource(f)",
    "doctest": """
        import doctest
        def g():
            '''
            >>> 1 + 1
            2
            '''
        doctest.run_docstring_examples(g, {})
        ok = True
    """,
    "unittest": """
        import sys, unittest
        class Mine(unittest.TestCase):
            def test(self): pass
        suite = unittest.defaultTestLoader.loadTestsFromTestCase(Mine)
        ok = unittest.TextTestRunner(sys.stdout).run(suite).wasSuccessful()
    """,
    "help": "help(len)\nok = True",
    "future_import": "from __future__ import annotations\ndef f(x: Later): pass\nok = True",
    "dataclass": "from dataclasses import dataclass\n@dataclass\nclass D: x: 'int'\nok = D(1).x",
    "deep": "def down(n): return n and down(n - 1)\nok = down(2000) == 0",
    "prompts": ">>> ok = True",
    "profile": "import cProfile, tracemalloc\ncProfile.run('ok = True')",
    "zone": "from zoneinfo import ZoneInfo\nok = bool(ZoneInfo('Europe/Paris'))",
    "platform": """
        import getpass, platform, uuid
        ok = platform.platform(), getpass.getuser(), uuid.uuid4()
    """,
}
LIBRARIES = {
    "numpy_files": "import numpy as np\nnp.save('a', [1])\nok = np.load('a.npy', mmap_mode='r')[0]",
    "pandas_csv": "import pandas as pd\nok = pd.read_csv('rows.csv').b.sum() == 6",
    "pandas_style": """
        import pandas as pd
        display(pd.DataFrame([[1]]).style.highlight_max())
        ok = 1
    """,
    "pandas_plot": "import pandas as pd\npd.Series([1, 2]).plot()\nok = True",
    "savefig": """
        import matplotlib.pyplot as plt
        plt.plot([1]); plt.savefig('a.pdf'); plt.show()
        ok = 1
    """,
    "figure_closed": """
        import matplotlib.pyplot as plt
        plt.plot([1]); plt.show()
        ok = not plt.get_fignums()
    """,
    "animation": """
        import matplotlib.pyplot as plt
        from matplotlib.animation import FuncAnimation
        ok = FuncAnimation(plt.figure(figsize=(1, 1)), lambda n: [], 2).to_jshtml()
    """,
    "pillow": "from PIL import Image\ndisplay(Image.new('L', (2, 2)))\nok = True",
    "scipy": "from scipy.optimize import brentq\nok = round(brentq(lambda x: x - 1, 0, 3)) == 1",
    "sklearn": """
        from sklearn.datasets import load_iris
        from sklearn.ensemble import RandomForestClassifier
        model = RandomForestClassifier(3, n_jobs=2).fit(*load_iris(return_X_y=True))
        display(model)
        ok = True
    """,
    "sympy": "import sympy\nsympy.init_printing(use_latex='mathjax')\ndisplay(sympy.pi)\nok = True",
    "psutil": "import psutil\nok = psutil.Process().memory_info().rss and psutil.virtual_memory()",
    "misspelt": "import nunpy\nok = True",
}
GROUPS = {
    "magics": MAGICS | COMMANDS | {"written_module": "from made import ok"},
    "interactive": BARS | WIDGETS | ASYNC | INPUT,
    "files": FILES | PARALLEL | OUTPUT,
    "libraries": LIBRARIES,
}
