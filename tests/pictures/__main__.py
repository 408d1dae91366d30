"""Makes the pictures in docs/pictures from real programs: python -m tests.pictures [FOLDER]"""

import sys
from pathlib import Path

from tests.pictures import bars, panel
from tests.support.confined import own_processes
from tests.support.sandbox import REPOSITORY

folder = Path(sys.argv[1] if sys.argv[1:] else REPOSITORY / "docs/pictures").absolute()
folder.mkdir(parents=True, exist_ok=True)
own_processes.begin()
bars.draw(folder)
panel.draw(folder)
