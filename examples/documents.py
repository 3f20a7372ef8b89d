"""
Texts
=====

Cluster texts by their sparse tf-idf vectors, and list the words of each cluster.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import catclust as cc

TOPICS = [
    "dough flour oven yeast crust knead butter loaf",
    "roses compost prune seedling mulch weeds soil trellis",
    "anchor mast harbour tide keel rudder sail mooring",
]

# Each text has six words on its topic, and twelve of 2,000 that any text may use.
rng = np.random.default_rng(0)
texts = [
    " ".join([*rng.choice(topic.split(), 6), *(f"word{i}" for i in rng.integers(2000, size=12))])
    for topic in TOPICS * 100
]

vectorizer = TfidfVectorizer()
tfidf = vectorizer.fit_transform(texts)  # sparse, and it stays so
words = vectorizer.get_feature_names_out()

model = cc.AgglomerativeClustering(len(TOPICS), metric="cosine", linkage="average").fit(tfidf)
for cluster in range(model.n_clusters_):
    members = tfidf[model.labels_ == cluster]
    heaviest = np.argsort(-np.asarray(members.mean(axis=0)).ravel())[:5]
    print(f"{members.shape[0]} texts: {', '.join(words[heaviest])}")

cc.plot.dendrogram(model)
plt.show()
