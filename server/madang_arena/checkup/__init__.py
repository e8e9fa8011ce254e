"""`madang check`: puts every kind of turn to a bot, under the real referee, and says what to mend."""

from madang_arena.checkup.examination import Table, examine, tables
from madang_arena.checkup.report import Finding, Report
from madang_arena.checkup.uploading import upload_warnings

__all__ = ["Finding", "Report", "Table", "examine", "tables", "upload_warnings"]
