import pandas as pd


def revenue(path):
    sales = pd.read_csv(path)
    amounts = sales["units"] * sales["price"]
    return amounts.groupby(sales["region"].fillna("unknown")).sum().to_dict()
