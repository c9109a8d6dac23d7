import pandas as pd


def latest(df):
    dates = pd.to_datetime(df["date"], format="%d/%m/%Y")
    return df.loc[dates.groupby(df["customer"]).idxmax()].sort_values("customer")
