from pathlib import Path


def number_photos(folder, prefix):
    photos = sorted(path for path in Path(folder).iterdir() if path.suffix.lower() == ".jpg")
    # Two steps, so that no photo is written over by one that takes its name.
    aside = [path.rename(f"{path}.renaming") for path in photos]
    for number, path in enumerate(aside, 1):
        path.rename(path.with_name(f"{prefix}_{number:03}.jpg"))
    return len(photos)
