from dataclasses import dataclass, field


@dataclass
class Cart:
    items: list = field(default_factory=list)

    def add(self, name, price, quantity=1):
        if quantity < 1:
            raise ValueError("quantity must be at least 1")
        self.items.append((name, price * quantity))

    def remove(self, name):
        self.items = [item for item in self.items if item[0] != name]

    def total(self):
        return round(sum(cost for _, cost in self.items), 2)
