"""The files of the page. It also uses those of pdlang/report/web."""
