def scale(pl, rows, out):
    """Scales each row. </script><img src=x onerror=document.title='ran'>"""
    block = pl.load(rows)
    doubled = pl.add(block,
                     block)
    pl.store(doubled, out)
