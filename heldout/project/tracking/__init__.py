"""What each result was made from, so that a stale one is never taken for current.

stamps        a file per stage with its params, code and versions; DVC reruns a stage whose stamp changed
fingerprint   the record in git of what the results came from, which holds `provenance` and `pairing_keys`
own_code      the user's modules and packages that a model or metric imports
own_stages    the stages that the user added to dvc.yaml
sources       checks that the input table is the one that belongs to this commit
digests       the hashes that all of these use
"""
