"""The zip that Moodle's "Upload multiple feedback files in a zip" takes."""

import io
import zipfile
from collections.abc import Iterable


def feedback_zip(pages: Iterable[tuple[str, str, str]]) -> bytes:
    """Each page comes as the id that Moodle gave the submission, a notebook's name and the HTML."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for submission, notebook, page in pages:
            # Moodle splits this at its first four underscores, and ignores the first part.
            name = f"Feedback_{submission}_assignsubmission_file_{notebook}-feedback.html"
            archive.writestr(name, page.encode(errors="replace"))
    return content.getvalue()
