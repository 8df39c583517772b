"""A store for a caller that can't wait, while its catalog is far behind or another process is updating it."""

from oakgit.store.catalog import Catalog
from oakgit.store.sources import WorkingTree
from oakgit.store.store import Store


class SavedStore(Store):
    """Serves the catalog as it was last saved. Raises Behind if it never was."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._saved = Catalog(self.cache, WorkingTree(self.repo, self.settings.sources), self.progress)
        self._saved.open_as_saved()

    def catalog(self, *, wait: bool = True, exact: bool = False) -> Catalog:
        return self._saved
