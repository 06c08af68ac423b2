"""What instruments and pipelines call things: the one place that knows, as tables of patterns.

Patterns for columns and channels match whole names, after `annotations.plain`.
"""

# ---- Files and folders ----

# The extensions of data files. One that has such a name but cannot be read is damaged.
DATA_EXTENSIONS = "h5ad|h5mu|loom|mtx|fcs|lmd|rds|rda|rdata|csv|tsv|xlsx?|xlsb|ods|parquet"
# What a sample sheet may leave on, or take off, a file's name.
EXTENSIONS = rf"(\.({DATA_EXTENSIONS}|h5|hdf5|txt|zip|tar|tgz|gz|bz2|xz))+$"

# Text that is not a table of cells, by its name.
PAPERWORK = (
    r"(readme|licen[cs]e|md5|manifest|filelist).*|.*\.(md|html?|json|xml|ya?ml|log|r|py|sh|svg)"
)
# Workspaces of gating programs, and the reports that pipelines write beside a matrix; by path.
REPORTS = (
    r".*\.(wspt?|jo|acs|expt|fcx|gatingml|mro|rmd|ipynb|stats|out|gtf|vcf|bedpe|rtf)",
    r"(.*/)?(analysis|vdj_[tb]|crispr_analysis|report|process)/.*",  # Cell Ranger, Parse
    r"(.*/)?_[a-z]+",  # Cell Ranger's own bookkeeping, such as _cmdline
    r".*(summary|metrics|feature_reference|probe_set|peak_annotation|singlecell)\.[ct]sv",
    r".*(fragments|peak_motif_mapping|UMIperCellSorted|transcripts|_boundaries)\.[a-z.]+",
)

# A folder named so holds one of these, rather than a condition.
FOLDER_ROLES = {
    "donor": r"(donor|patient|subject|mouse|animal)_?\w{1,4}",
    "batch": r"(batch|plate|run|lane|pool|exp|experiment)_?\w?\d*",
}
