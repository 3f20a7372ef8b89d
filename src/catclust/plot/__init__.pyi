from ._clusters import k_curve as k_curve
from ._clusters import profiles as profiles
from ._clusters import silhouette as silhouette
from ._maps import hit_map as hit_map
from ._maps import network as network
from ._maps import u_matrix as u_matrix
from ._rows import scatter as scatter
from ._trees import dendrogram as dendrogram
