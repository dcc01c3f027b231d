"""What is measured in each trial besides the predictions.

Every model of a trial is asked about the same rows, which makes the comparison fair and lets a stack reuse its
members' predictions. So a measure draws its random numbers from the study's seed and the trial's number alone.
"""
