from pathlib import Path


def chr19(data):
    stem = data / "genome" / "Homo_sapiens.Chr19.Ensembl_91"
    return Path(f"{stem}.fa.gz"), Path(f"{stem}.gff3.gz")
