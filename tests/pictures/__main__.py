"""Makes the pictures in docs/pictures from real programs: python -m tests.pictures [FOLDER]"""

import sys
from pathlib import Path

from tests.pictures import bars, panel
from tests.support.sandbox import REPOSITORY

folder = Path(sys.argv[1] if sys.argv[1:] else REPOSITORY / "docs/pictures").absolute()
folder.mkdir(parents=True, exist_ok=True)
bars.draw(folder)
panel.draw(folder)
