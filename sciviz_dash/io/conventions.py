"""What instruments and pipelines call things: the one place that knows, as tables of patterns.

Patterns for columns and channels match whole names, after `annotations.plain`.
"""

# ---- Files and folders ----

# Text that is not a table of cells, by its name.
PAPERWORK = (
    r"(readme|licen[cs]e|md5|manifest|filelist).*|.*\.(md|html?|json|xml|ya?ml|log|r|py|sh|svg)"
)
# Workspaces of gating programs, and the reports that pipelines write beside a matrix; by path.
REPORTS = (
    r".*\.(wspt?|jo|acs|expt|fcx|gatingml|mro|rmd|ipynb|stats|out|gtf|vcf|bedpe|rtf)",
    r"(.*/)?(analysis|vdj_[tb]|crispr_analysis|report|process)/.*",  # Cell Ranger, Parse
    r"(.*/)?_[a-z]+",  # Cell Ranger's own bookkeeping, such as _cmdline
    r"(.*[/_])?(metrics_summary|per_barcode_metrics|feature_reference|probe_set)\.csv",
    r"(.*/)?(summary|singlecell|peak_annotation|transcripts|\w+_boundaries)\.[a-z.]+",
    r".*(fragments\.tsv|peak_motif_mapping|UMIperCellSorted|Metrics_Summary|\.bed)[a-z.]*",
)

# Large HDF5 files beside a matrix, which need not be opened.
NOT_MATRICES = r"molecule_info\.h5$|_posterior\.h5$"

# Names that a pipeline gives to every sample, and so say nothing about any.
CELL_RANGER_NAMES = (
    r"_?(sample_)?(filtered|raw)_(feature|gene)_bc(_matri(x|ces))?(_h5)?|^(outs|count)$"
)
STANDARD_NAMES = (
    rf"{CELL_RANGER_NAMES}|_?(filtered|raw)_peak_bc_matrix|_?cell_feature_matrix|"
    r"[_.]?Solo$|_(RSEC|DBEC)_MolsPerCell|^(per_sample_outs|Gene(Full\w*)?|Velocyto|"
    r"(counts_|DGE_)?(un)?filtered|raw|cells_x|adata|count|DGE)$"
)
# Files whose paths differ only by these words hold the same cells. The cheapest one is read.
COPY_WORDS = {
    # Cell Ranger, Space Ranger and Xenium
    r"(sample_)?filtered_(feature|gene|peak)_bc(_matri(x|ces))?(_h5)?": -10,
    r"(sample_)?raw_(feature|gene|peak)_bc(_matri(x|ces))?(_h5)?": 10,
    r"(sample_)?(filtered_tf|raw_probe)_bc_matrix": 30,
    r"cell_feature_matrix|^outs$": 0,
    # STARsolo
    r"^Gene$": 0,
    r"^GeneFull\w*$": 1,
    r"^Velocyto$": 2,
    r"^SJ$": 30,
    r"UniqueAndMult-\w+": 5,
    # kallisto and Parse, and whoever else says so
    r"(counts_|DGE_)?filtered": -10,
    r"(counts_|DGE_)?unfiltered|raw(?![_.-]?counts?)": 10,
    r"cells_x_genes|^(adata|anndata|DGE|output)$": 0,
    # CellBender
    r"cellbender(_out(put)?)?": -1,
    # BD Rhapsody
    r"(RSEC_)?MolsPerCell(_MEX)?": 0,
    r"DBEC(_MolsPerCell)?": 1,
    r"(RSEC_)?ReadsPerCell|Expression_Data": 30,
    # Counts, and what was computed from them
    r"(raw[_.-]?)?(counts?|umis?)|matrix": 0,
    r"(log[_.-]?)?(normali[sz]ed|[tc]pm|[fr]pkm)|log[_.-]?(norm|counts)|scaled": 5,
}
# A folder of this name holds the same cells as those beside it that match.
SUPERSEDING = {
    "per_sample_outs": r"multi|.*_bc_matrix.*",  # Cell Ranger multi
    "all-sample": r".*",  # Parse
    "all-well": r".*",
}
# Matrices side by side whose names differ only by these are layers. The first is the main one.
LAYERS = ("total", "spliced", "mature", "unspliced", "nascent", "ambiguous", "nucleus", "cell")

# A folder named so holds one of these, rather than a condition.
FOLDER_ROLES = {
    "donor": r"(donor|patient|subject|mouse|animal)_?\w{1,4}",
    "batch": r"(batch|plate|run|lane|pool|exp|experiment)_?\w?\d*",
}

# ---- Sample sheets ----

# How R, Python and spreadsheets write a missing value. "None" and "-" may be a treatment.
NOT_GIVEN = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
# Columns that describe one of a sample's sequencing runs.
OF_A_RUN = r"(\w+_)?(fastqs?|fq|reads?|r|bam|lanes?|runs?|flow_?cell|files?|paths?|index)\d?(_\w+)?"
# The columns of Cell Ranger's aggregation.csv that name each sample's own results.
AGGREGATED_FILES = (
    *("molecule_h5", "sample_outs", "fragments"),
    *("atac_fragments", "per_barcode_metrics", "gex_molecule_info"),
)

# ---- Cytometry ----

MASS_CYTOMETERS = "cytof|helios|dvs|fluidigm|hyperion"
_ELEMENTS = (
    "Ar|Sr|Y|Mo|Ru|Rh|Pd|Ag|Cd|In|Sn|Te|I|Xe|Cs|Ba|La|Ce|Pr|Nd|Pm|Sm|Eu|Gd|Tb|Dy|Ho|Er|Tm|Yb|Lu|"
    "Hf|Ta|W|Os|Ir|Pt|Au|Pb|Bi|BCKG"
)
_MASS = r"([89]\d|1\d\d|20\d)"
# A metal tag anywhere in a name as it is written: "142Nd", "Nd142Di", "(Nd142)Dd". Without its
# ending, "Cd" and a number is the mouse's spelling of a CD marker.
METAL = (
    rf"(?<![A-Za-z0-9])({_MASS}({_ELEMENTS})(D[id])?|\(?({_ELEMENTS}){_MASS}\)?D[id]|"
    rf"(?!Cd)({_ELEMENTS}){_MASS})(?![A-Za-z0-9])"
)

SCATTER = r"(\w+_)?[vbruy]?(fsc|ssc|bsc)\d*(_\w+|[ahw])?|(fs|ss)(_\w+)?|(forward|side)_scatter\w*"
# What the instrument records about each event. These stay on a linear scale.
EVENT_RECORDS = (
    rf"{SCATTER}|(time|hdr)(_\w+)?|(event|cell)_?(length|count|number|num|id|index)?|"
    r"(pulse_|trigger_pulse_)?width|center|offset|residual|amplitude|bead_?dist|"
    r"file_?(num|number)|sample_?id|(bc_separation|mahalanobis)_dist|orig(inal)?_?(row_?)?id\w*|"
    r"light_?loss\w*|sort_?\w+"
)
# Stains and tags that serve to clean the data, by what is left of a name without its metal or dye.
TECHNICAL_STAINS = {
    "DNA": r"(\w+_)?(dna_?\d?|iridium|intercalator|dapi|hoechst\d*|draq_?\d)(_\w+)?|ir",
    "viability": (
        r"(\w+_)?(live|dead|livedead|l_?d|viab\w*|vitality|\w*cisplatin|cis_?pt|zombie\w*|7_?aad|ghost\w*|"
        r"fv[ds]\d*\w?|sytox\w*|propidium)(_\w+)?|pi|cis|aqua|via"
    ),
    "beads": r"(\w+_)?(eq_?\d?|(eq|norm)?beads?\d*)(_\w+)?",
    "barcodes": r"(\w+_)?(bc|mcb|barcod(e|es|ing))_?\d*|barcode_\w+",
    "background": r"\d*(bckg|bkg|background|blank|empty|unused|environ\w*|none|na|n_a)_?\d*",
    "autofluorescence": r"(af|auto_?fluor\w*)(_?\d)?(_[a-z]\w*)?",
}
# A channel of this name is a detector, and measures nothing unless a marker is named for it.
DETECTOR = r"\w+_[ahw]|fl\d+(_\w+)?"
# These need no marker: the cell makes or holds the dye itself.
REPORTERS = r"\w*([gycrb]fp|cherry|tomato|venus|dsred|scarlet|cfse|ctv|cell_?trace|tracker)\w*"
DYES = (
    r"fitc|pe|apc|percp|ecd|(bv|buv|bb|af|ef|cf|v|cy|pc|alexa(_?fluor)?|efluor|fire|dazzle|vio)_?"
    r"\d+(_5)?|h7|pac(ific)?_?blue|texas_?red"
)
PULSE_PARTS = {"area": "a|area", "height": "h|height", "width": "w|width"}
# How programs mark the compensated copy of a channel, in its name as it is written.
COMPENSATED = r"(?i)^(fj)?comp[-_. ]|^<(?=.*>$)|(?<=.)>$|[-_ ]comp(ensated)?$"

# Other names of one antibody target, without case or punctuation.
MARKER_SYNONYMS = {
    "cd8a": "cd8",
    "cd3e": "cd3",
    "cd279": "pd1",
    "cd274": "pdl1",
    "cd152": "ctla4",
    "cd278": "icos",
    "cd366": "tim3",
    "cd223": "lag3",
    "cd183": "cxcr3",
    "cd184": "cxcr4",
    "cd185": "cxcr5",
    "cd194": "ccr4",
    "cd195": "ccr5",
    "cd196": "ccr6",
    "cd197": "ccr7",
    "cd45r": "b220",
    "il7ra": "cd127",
    "il2ra": "cd25",
    "ncam": "cd56",
    "gdtcr": "tcrgd",
    "grzb": "granzymeb",
    "gzmb": "granzymeb",
    "tnfa": "tnf",
}
GREEK = {"α": "a", "β": "b", "γ": "g", "δ": "d", "ε": "e"}

# ---- Columns that are not measurements ----

PICTURES = "umap|t_?sne|opt_?sne|vi_?sne|bh_?sne|fit_?sne|phate|diffmap|trimap|pacmap|embedsom"
POSITIONS = (
    r"(\w+_)?(centroid|cent(er|re)|coord(inate)?s?|position|pos|location|spatial|global|local|min|"
    r"max)_?[xyz](_\w+)?|[xyz]_?(centroid|cent(er|re)|coord(inate)?s?|position|pos|location|min|"
    r"max|um|µm|px|global|local)(_\w+)?|centroid_[01]|(array|pxl|image)_?(row|col)(_\w+)?"
)
# The image that a cell is in.
FIELDS_OF_VIEW = r"(fov|field_of_view)(_?(id|index|number|no))?"
# Beside positions, these describe a cell's outline or the image that it is in.
GEOMETRY = (
    r"fov|roi|tile\w*|image(_?(id|number|nr))?|(cell_|nucleus_)?(area|volume|size|perimeter)"
    r"(_\w+)?|eccentricity|solidity|extent|orientation|aspect_?ratio|width|height|in_tissue|"
    r"(m(aj|in)or_axis|axis_m(aj|in)or)_length"
)
# Rows of a table that are not cells, by their names.
NOT_CELLS = (
    *("mean", "average", "median", "sd", "stdev", "total", "totals", "sum"),
    *("unassigned", "background", "undetermined"),
)

# The column of values in a long table, best first.
LONG_VALUES = (
    *("count", "counts", "umi", "umis", "umi_count", "rsec_adjusted_molecules", "molecules"),
    *("n", "value", "expression", "expr", "intensity", "tpm", "reads"),
)

# ---- Kinds of feature ----

# By the type that a file states, or the name of an assay or modality.
MODALITY_OF_TYPE = {
    "rna": r"gene_expression|gex|m?rna|genes?|expression|transcriptome|spatial|originalexp",
    "protein": r"antibod(y|ies)(_capture)?|adts?|prot(eins?)?(_expression)?|abseq|ab|cite(_?seq)?",
    "peaks": r"peaks?|atac|chromatin(_accessibility)?|accessibility",
    "hashtag": r"hto|hash(tags?|ing)?|multiplexing_capture|cmo",
    "control": r"negative_control\w*|(unassigned|deprecated|blank)_codeword|genomic_control",
    "spike-in": r"ercc|spikes?(_?ins?)?",
}
# How the worm's genes are written: unc-54, and also adt-1.
WORM_GENE = r"[a-z]{3,4}-\d+(\.\d+)?"
# By a feature's own name as it is written, in any case. The first that matches decides.
MODALITY_OF_NAME = {
    # HTSeq, STAR and featureCounts
    "summary": (
        r"X?__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|"
        r"too_low_aQual|not_aligned|alignment_not_unique|Unassigned_[a-z_]+|unmapped"
    ),
    "spike-in": r"g?(Spike)?ERCC[-_.]\d{5}.*|SIRV\d+|(RNA_)?SPIKE[-_.]?(IN[-_.]?)?\d+",
    # MERSCOPE, Xenium and CosMx
    "control": (
        r"Blank[-_. ]?\d+|Neg(Control(Probe|Codeword)|Prb|Probe|ative)[-_. ]?\w*\d.*|"
        r"(Unassigned|Deprecated)Codeword.*|(FalseCode|SystemControl)\d+|antisense_\w+"
    ),
    "hashtag": r"(HTO|Hashtag|CMO)[-_. ]?(\d+|[A-Z]\b).*|SampleTag\d+.*|.*\|stAbO",
    # BD AbSeq, BioLegend TotalSeq, and the prefixes that analysts add
    "protein": (
        r".*[|._]pAbO|.*Total-?Seq[-_]?[ABC]?|(ADT|CITE|prot)[-_:].+|.+[-_.](ADT|PROT)|.+ \(Ab\)"
    ),
    "peaks": r"(chr)?\w{1,5}[:_-]\d{3,}[_-]\d{3,}|chr[\w.]+:\d+-\d+",
}

# ---- Tables of markers ----

# The headings of each role, the best first. They cover Seurat, scanpy, presto, scran, edgeR,
# PanglaoDB, CellMarker, CellTypist and ScType.
MARKER_HEADINGS = {
    "types": (
        r"(\w+_)?(cell_?(sub_?)?(types?|names?|class|population)|celltypes?)(_?(l|level_?)?\d|_names?)?",
        r"(?!gene|marker|feature|cancer)(\w+_)?(types?|populations?|subsets?|labels?|annotations?|identity|ident|lineages?)|cells?",
        r"(?!pct|percent|frac|n_)(\w+_)?(clusters?|groups?|class|signatures?|terms?|sets?|leiden|louvain)(_(id|name|no|number))?",
        r"sheet",
    ),
    "markers": (r"(\w+_)?(genes?|features?|markers?|antigens?|symbols?|names)(_?\w+)?",),
    "negative": (
        r"(\w+_)?(neg|negatives?|absent|lacks?|lacking|not_expressed|exclu\w+|down|low)(_\w+)?",
        r"genesymbolmore2",
    ),
    "signs": (
        r"(\w+_)?(signs?|direction|polarity|expression|regulation|status|type|weight)(_\w+)?",
    ),
    "effect": (
        r"(\w+_)?(log_?2?_?(fc|fold_?changes?)|l2?fc|avg_diff|cohen\w*|effect(_size)?)(_\w+)?",
        r"(\w+_)?(fc|fold_?changes?)",
    ),
    "score": (r"(\w+_|my)?auc", r"(\w+_)?scores?|[tz]|stat(istic)?"),
    "p": (
        r"(\w+_)?(p_?(vals?|values?)?_?adj\w*|adj\w*_p(_?val(ue)?s?)?|fdr|q_?val(ue)?s?)",
        r"((min|max|minimump)_)?p(_?val(ue)?s?)?",
    ),
    "unused": (r"(\w+_)?(remarks?|notes?|comments?|descriptions?|references?|pmid|doi)",),
    "species": (r"species(_?type)?|organism",),
    "tissue": (r"(tissues?|organs?)(_class)?", r"tissue_?(type|name)"),
}
# What a mark says of a marker: the type has it, lacks it, or nothing.
MARKER_MARKS = {
    **dict.fromkeys(("+", "++", "+++", "x", "✓", "yes", "true", "up"), 1),
    **dict.fromkeys(("pos", "positive", "hi", "high", "present"), 1),
    **dict.fromkeys(("-", "−", "–", "neg", "negative", "absent", "down"), -1),
    **dict.fromkeys(("", "no", "false", "na", "+/-", "lo", "low", "dim", "int"), 0),
}
SPECIES = {"Human": ("human", "hs", "homo", "hsapiens"), "Mouse": ("mouse", "mm", "mus", "murine")}
GENES_OF_SPECIES = {
    "Human": r"ENSG\d+|(?!ENS)[A-Z][A-Z\d.-]+",
    "Mouse": r"ENSMUSG\d+|[A-Z][a-z][\w.-]*",
}
